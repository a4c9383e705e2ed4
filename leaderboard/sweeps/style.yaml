# What `lutbench stylize` runs, and the colour transfers that need no training.
version: 1
base: tests/style-pairs.yaml
variants:
  Reinhard: nlut/reinhard
  MKL: [nlut/mkl, {score_input: false}]
  nlut/look, look: [nlut/default, {model.mode: look, score_input: false}]
  nlut/look, palette: [nlut/default, {model.mode: palette, score_input: false}]
  nlut/look, auto: [nlut/default, {score_input: false}]
test_only: true
tests: {style-pairs: , known-grades: tests/known-grades.yaml}
