# The real-time WaveLUT, trained on LOL alone. Give the folder as --data.root.
# The shipped weights add the overlays wavelut/fast-data and wavelut/fast-stage1, then fast-stage2.
version: 1
model:
  class_path: WaveLUT
  init_args:
    generator: ExposureBases
    prior: LowBandPrior
    interpolator: CompiledInterpolator
    denoiser: WaveletDenoiser
    losses:
      pixel: {class_path: LogMSE, init_args: {weight: 0.05}}
      structure: {class_path: BlockSSIM, init_args: {weight: 0.5}}
      smooth: {class_path: Smoothness, init_args: {weight: 0.3, mixing: 0.001}}
    lr: 3.0e-3
    lr_scales: {bases: 0.5}
    warmup_steps: 50
data:
  class_path: LOL
  init_args: {batch_size: 24, crop: 40}
trainer:
  max_steps: 2000
  val_check_interval: 500
  check_val_every_n_epoch: null
  gradient_clip_val: 1.0
  precision: auto
