# The same as video, small and with one grade a clip, for naturalness and steadiness.
version: 1
base: nlut/known-grades
model:
  init_args:
    test_metrics: [PSNR, SSIM, NIQE, {class_path: WarpedLPIPS, init_args: {gap: 5}}]
data:
  init_args: {frames: 6, height: 240, every_lut: false}
