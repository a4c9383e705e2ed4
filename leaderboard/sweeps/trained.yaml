# Methods that are trained on the video benchmark, each for its number of steps.
version: 1
base: {score_input: false}
variants:
  WaveLUT: [wavelut/uneven-light, tests/uneven-light.yaml]
  FastLLVE: [fastllve/uneven-light, tests/uneven-light.yaml]
  3D LUT: [classics/lol/3dlut, tests/uneven-light.yaml]
  AdaInt: [classics/lol/adaint, tests/uneven-light.yaml]
  SepLUT: [classics/lol/seplut, tests/uneven-light.yaml]
  CLUT: [classics/lol/clut, tests/uneven-light.yaml]
  # It sees single frames and no target, so its last checkpoint is the one that is tested.
  Zero-DCE:
    - classics/zero-dce
    - tests/uneven-light.yaml
    - data: {clip_length: 1, shrink: true, crop: 64, takes: 8}
      model: {lr: 1.0e-3, schedule: cosine}
      trainer: {max_epochs: null, val_check_interval: 1200, check_val_every_n_epoch: null, precision: auto}
tests:
  uneven-light:
  brackets: tests/brackets.yaml
  night: tests/night.yaml
  speed: tests/speed.yaml
seeds: [0, 1, 2]
