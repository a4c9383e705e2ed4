# An overlay that tests a checkpoint on synthetic dark copies of six DAVIS clips, with the temporal metrics.
# Give their folder as --data.root.
version: 1
model:
  init_args:
    test_metrics:
      - PSNR
      - SSIM
      - Flicker
      - MABD
      - WarpingError
      - {class_path: WarpedLPIPS, init_args: {gap: 5, every: 16}}
      - {class_path: WarpedLPIPS, init_args: {gap: 35, every: 16}}
data:
  class_path: Darkened
  init_args:
    only: [blackswan, camel, car-shadow, cows, horsejump-high, kite-surf]
    test_share: 1
    clip_length: 1
    test_variants: 1
    stops: [4, 6]
