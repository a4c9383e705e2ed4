# NLUT's ablations. Each seed is pre-trained once; the rows differ only in their test-time training, which is nlut/pure's.
version: 1
base: [nlut/compact, nlut/pure, {ckpt_path: null, data.root: data/photos, trainer.max_steps: 1000, score_input: false}]
variants:
  NLUT:
tests:
  style-pairs: tests/style-pairs.yaml
  known-grades: tests/known-grades.yaml
  style-pairs, fresh: [tests/style-pairs.yaml, &fresh {name: "NLUT, fresh weights", model.tuner.pretrained: false}]
  known-grades, fresh: [tests/known-grades.yaml, *fresh]
  style-pairs, frozen: [tests/style-pairs.yaml, &frozen {name: "NLUT, frozen bases", model.tuner.update_bases: false}]
  known-grades, frozen: [tests/known-grades.yaml, *frozen]
  style-pairs, content: [tests/style-pairs.yaml, &content {name: "NLUT, content weight 5", model.tuner.losses.content.weight: 5}]
  known-grades, content: [tests/known-grades.yaml, *content]
seeds: [0, 1, 2]
