# WaveLUT at the paper's sizes and settings. What the paper leaves open follows FastLLVE, which it builds on.
version: 1
model:
  class_path: WaveLUT
  init_args:
    generator: WaveletBases
    prior:
      class_path: LightingPrior
      init_args: {fusion: DynamicFusion}
    interpolator: CompiledInterpolator
    denoiser: DDFN
    losses:
      pixel: Charbonnier
      fourier: ClipFourier
      smooth: {class_path: Smoothness, init_args: {weight: 1.0e-4}}
      monotone: {class_path: Monotonicity, init_args: {weight: 10}}
    lr: 4.0e-4
    restarts: [50000, 100000, 150000, 150000, 150000]
data:
  class_path: Paired
  init_args: {batch_size: 8, crop: 256, clip_length: 7}
trainer:
  max_steps: 600000
  val_check_interval: 5000
  check_val_every_n_epoch: null
  precision: auto
