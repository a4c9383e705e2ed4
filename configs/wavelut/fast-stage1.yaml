# An overlay for the shipped weights' first stage: the denoiser, behind the untrained LUT, which is a plain gain.
# It expects its sets under data/; --data.parts.NAME.root moves one.
version: 1
model:
  init_args:
    losses: {pixel: null, structure: null, restoration: Restoration}
    lr: 2.5e-3
    lr_scales: {generator: 0}
    warmup_steps: 100
    metrics: [SSIM]
data:
  class_path: FollowedCrops
  init_args:
    batch_size: 6
    crop: 80
    cache_gb: 7
    repeats: {lol: 2, motion: 5, films: 5, animated: 2}
    parts:
      lol: {class_path: LOL, init_args: {root: data/lol}}
      # These two are sharp and nearly clean. Without them, fine texture is taken for noise.
      brackets: {class_path: Paired, init_args: {root: data/brackets}}
      sharp:
        class_path: Darkened
        init_args: {root: data/photos, variants: 1, stops: [1, 5], full_well: [2.0e+4, 2.0e+5], quality: [75, 100]}
      motion:
        class_path: Takes
        init_args:
          root: data/videos/motion
          only: [bmx-trees, car-roundabout, dance-twirl, drift-chicane, drift-straight, hypersmooth, motocross-jump,
                 motorbike, paragliding-launch, scooter-black, snowboard]
          variants: 30
          <<: &camera
            {stops: [1, 7], grain: [0.1, 1.1], colour_noise: [0.4, 1.2], black_level: [-1.5, 4], gamma: [2, 2.5],
             white_electrons: [50, 3000], validation_share: 0, test_share: 0, split_seed: 1}
      films:
        class_path: Takes
        init_args: {root: data/videos/daylight, only: [bigbuckbunny, bikes], variants: 20, <<: *camera}
      animated:
        class_path: Takes
        init_args: {root: data/photos, variants: 1, size: [208, 256], <<: *camera}
trainer: {max_steps: 12000, val_check_interval: 1500, limit_val_batches: 8}
