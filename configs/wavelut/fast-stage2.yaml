# An overlay for the second stage: the denoiser, on crops. Give the first stage's weights as --ckpt_path.
# The LUT is frozen, because longer training only teaches it the exposures of the training scenes.
version: 1
model:
  init_args:
    losses: {smooth: null}
    metrics: [PSNR, SSIM]
    lr_scales: {generator: 0, prior: 0}
data:
  init_args: {batch_size: 12, crop: 64, repeats: {lol: 12, compressed: 2, well_exposed: 1}}
trainer: {max_steps: 16000, val_check_interval: 2000}
