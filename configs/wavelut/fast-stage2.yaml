# An overlay for the second stage: the denoiser, on crops. Give the first stage's weights as --ckpt_path.
# The LUT is frozen, because longer training only teaches it the exposures of the training scenes.
version: 1
model:
  init_args:
    losses: {smooth: null}
    metrics: [SSIM, PSNR]
    lr_scales: {generator: 0, prior: 0}
data:
  init_args:
    batch_size: 16
    crop: 64
    repeats: {lol: 12, compressed: 1, well_exposed: 1}
    # No hazy or half-lit inputs: the LUT holds back on those, and the denoiser would learn to make up for it.
    parts:
      compressed: {init_args: {variants: 2, black_level: [0, 2], stops: [4, 8], quality: [60, 95]}}
      dark: {init_args: {stops: [3.5, 7]}}
trainer: {max_steps: 24000, val_check_interval: 2000}
