# An overlay that tests a checkpoint's denoising on synthetic dusk and night copies of four real clips, through H.264.
# Give the folder that holds daylight/ and motion/ as --data.root.
version: 1
model:
  init_args:
    test_metrics: [PSNR, RestoredPSNR, Shimmer]
data:
  class_path: DarkVideo
  init_args:
    only: [daylight/car-shadow, daylight/horsejump-high, daylight/kite-surf, motion/tripod-bottles]
