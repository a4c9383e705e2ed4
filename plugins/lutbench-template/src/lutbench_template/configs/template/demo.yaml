# The package's four plugins, with two built-in losses, on synthetic pairs that need no download.
version: 1
test_after_fit: true
model:
  class_path: LUTModule
  init_args:
    generator: HistogramBases
    prior: LocalBrightness
    interpolator: SimplexInterpolator
    losses:
      pixel: MSE
      edges: {class_path: EdgeLoss, init_args: {weight: 0.02}}
      monotone: Monotonicity
    lr: 1.0e-2
data:
  class_path: DemoPhotos
  init_args: {batch_size: 8, crop: 32}
trainer:
  max_steps: 300
  val_check_interval: 100
  check_val_every_n_epoch: null
