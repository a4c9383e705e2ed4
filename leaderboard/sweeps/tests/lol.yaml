version: 1
model: {test_metrics: [PSNR, SSIM]}
data: {class_path: LOL, root: data/lol}
