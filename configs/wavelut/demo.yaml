# A small WaveLUT on synthetic clips made from sample photos. It needs no download, so it does without CLIP.
version: 1
base: wavelut/lol
test_after_fit: true
model:
  init_args:
    test_metrics: [PSNR, SSIM, FittedNIQE]
    losses:
      fourier: {init_args: {amplitude_share: 0.05}}
      monotone: {init_args: {weight: 10}}
    lr_scales: null
data:
  class_path: DemoPhotos
  init_args: {batch_size: 4, crop: 48, clip_length: 3, variants: 6, test_variants: 2, stops: [4, 6]}
trainer:
  max_steps: 300
  val_check_interval: 100
  log_every_n_steps: 10
