# The real-time WaveLUT, trained on LOL alone. Give the folder as --data.root.
# The shipped weights add the overlay wavelut/fast-stage1, and then wavelut/fast-data with wavelut/fast-stage2.
version: 1
model:
  class_path: WaveLUT
  init_args:
    generator: MeteredLUT
    prior: SurroundPrior
    interpolator: CompiledInterpolator
    denoiser: MotionDenoiser
    losses:
      pixel: {class_path: LogMSE, init_args: {weight: 0.05}}
      structure: {class_path: BlockSSIM, init_args: {weight: 0.5}}
      restoration: null
    steady: true
    lr: 3.0e-3
    warmup_steps: 50
data:
  class_path: LOL
  init_args: {batch_size: 24, crop: 48, flips: false}
trainer:
  max_steps: 2000
  val_check_interval: 500
  check_val_every_n_epoch: null
  gradient_clip_val: 1.0
  precision: 32-true
