# An overlay for the second stage: exposure and colour, from thumbnails. Give the first stage's weights as --ckpt_path.
# It is short, because longer training only teaches it the exposures of the training scenes.
version: 1
model:
  init_args:
    train_denoiser: false
    losses:
      pixel: {init_args: {weight: 1, floor: 6.0e-4}}
      colour: {class_path: LogMSE, init_args: {floor: 6.0e-4, rescale: true}}
      structure: null
    lr_scales: {generator: 1}
    metrics: [PSNR, SSIM]
trainer: {max_steps: 1500, val_check_interval: 1500}
