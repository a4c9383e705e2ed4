# WaveLUT on LOL's photos, sized for a few minutes on a CPU. Give the folder as --data.root.
version: 1
model:
  class_path: WaveLUT
  init_args:
    generator:
      class_path: WaveletBases
      init_args: {size: 17, prior_size: 9, thumbnail: 128}
    prior:
      class_path: LightingPrior
      init_args: {fusion: DynamicFusion}
    interpolator: CompiledInterpolator
    denoiser:
      class_path: DDFN
      init_args: {width: 8, residual: true}
    losses:
      pixel: Charbonnier
      fourier: {class_path: ClipFourier, init_args: {weight: 0.02, refresh_every: 100}}
      smooth: {class_path: Smoothness, init_args: {weight: 1.0e-4}}
      monotone: {class_path: Monotonicity, init_args: {weight: 1}}
    lr: 2.0e-3
    lr_scales: {bases: 5}
    warmup_steps: 20
data:
  class_path: LOL
  init_args: {batch_size: 8, crop: 48}
trainer:
  max_steps: 2000
  val_check_interval: 500
  check_val_every_n_epoch: null
  precision: auto
