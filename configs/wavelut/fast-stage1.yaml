# An overlay for the shipped weights' first stage: exposure and colour, from whole frames shrunk to 32 pixels.
version: 1
model:
  init_args:
    denoiser: null
    losses:
      pixel: {init_args: {floor: 4.0e-4}}
      structure: null
      smooth: {init_args: {weight: 0.02, mixing: 0.01}}
    metrics: [PSNR]
data:
  init_args: {shrink: true, crop: 32}
trainer: {max_steps: 1200, val_check_interval: 200}
