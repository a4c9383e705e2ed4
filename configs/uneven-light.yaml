# The leaderboard's video benchmark and its budget, as an overlay: real clips under synthetic uneven light.
# Give the folder that holds daylight/ and motion/ as --data.root. leaderboard/README.md says where the clips are from.
version: 1
model:
  init_args:
    test_metrics: [PSNR, SSIM, NIQE, {class_path: WarpedLPIPS, init_args: {gap: 5, every: 7}}]
data:
  class_path: UnevenLight
  init_args:
    train: [motion/bmx-trees, motion/car-roundabout, motion/dance-twirl, motion/drift-chicane, motion/drift-straight,
            motion/hypersmooth, motion/motocross-jump, motion/snowboard, daylight/bigbuckbunny]
    validation: [motion/motorbike, motion/paragliding-launch, motion/scooter-black]
    test: [daylight/blackswan, daylight/camel, daylight/car-shadow, daylight/cows, daylight/horsejump-high,
           daylight/kite-surf, motion/tripod-bottles]
    clip_length: 7
    batch_size: 4
    crop: 32
trainer: {max_steps: 1200, val_check_interval: 400}
