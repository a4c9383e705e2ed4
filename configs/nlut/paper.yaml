# NLUT at the paper's sizes and settings, on VGG-19. Give COCO's train2014, or any folder of photos, as --data.root.
# The regularisers act on the predicted LUT, not on all 2048 bases, so their weights are not the authors'.
# docs/nlut.md lists every departure from the paper.
version: 1
model:
  class_path: NLUT
  init_args:
    generator: NeuralLUT
    losses: &losses
      style: {class_path: Style, init_args: {vgg: 19}}
      content: {class_path: Content, init_args: {vgg: 19}}
      smooth: {class_path: Smoothness, init_args: {weight: 30, of: table, mixing: 0, edge_weight: 2}}
      monotone: {class_path: Monotonicity, init_args: {weight: 1000, of: table, squared: true, edge_weight: 4}}
    tuner:
      class_path: FineTuner
      init_args: {losses: *losses, steps: 20, side: 256, lr: 1.0e-4}
    lr: 1.0e-4
    betas: [0.9, 0.999]
    schedule: constant
data:
  class_path: StylePhotos
  init_args: {side: 256, crop: 256, batch_size: 6, flips: false, verify: false}
trainer:
  max_steps: 350000
  val_check_interval: 5000
  check_val_every_n_epoch: null
  gradient_clip_val: 0.2
  precision: auto
