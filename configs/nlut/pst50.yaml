# PST50's paired test set, from --data.root.
version: 1
model:
  init_args:
    metrics: [PSNR]
    test_metrics: [PSNR, SSIM, LPIPS]
data: PST50
