# WaveLUT on SDSD, indoor and outdoor pooled: the paper's Table I. Give the folder as --data.root.
version: 1
base: wavelut/paper
model:
  init_args:
    test_metrics: [PSNR, SSIM, Flicker, MABD, WarpingError]
data:
  class_path: SDSD
  init_args: {batch_size: 8, crop: 256, clip_length: 7}
