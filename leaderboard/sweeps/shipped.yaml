# What `lutbench enhance` runs.
version: 1
base: [tests/uneven-light.yaml, {score_input: false}]
variants:
  wavelut/fast: {ckpt_path: wavelut/fast}
test_only: true
tests: {uneven-light: , brackets: tests/brackets.yaml, lol: tests/lol.yaml, night: tests/night.yaml, speed: tests/speed.yaml}
