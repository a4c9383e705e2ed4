# WaveLUT on DID: the paper's Tables II and IV. Give the folder as --data.root.
version: 1
base: wavelut/paper
model:
  init_args:
    test_metrics: [PSNR, SSIM, Flicker, MABD, WarpingError]
data:
  class_path: DID
  init_args: {batch_size: 8, crop: 256, clip_length: 7}
