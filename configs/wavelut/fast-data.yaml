# An overlay with the shipped weights' training data: LOL's real pairs, and synthetic pairs from photos and videos.
# It expects lol/, photos/ and videos/daylight/ under data/; --data.parts.NAME.root moves one.
version: 1
data:
  class_path: Mixture
  init_args:
    batch_size: 24
    crop: 40
    cache_gb: 4
    repeats: {lol: 24, well_exposed: 2}
    parts:
      lol: {class_path: LOL, init_args: {root: data/lol}}
      dark:
        class_path: Darkened
        init_args:
          {root: data/photos, variants: 2, stops: [2, 7], full_well: [2000, 30000], grain: [0.2, 0.9], black_level: [-5, 1]}
      compressed:
        class_path: Darkened
        init_args:
          {root: data/photos, variants: 1, stops: [3, 8], full_well: [4000, 40000], black_level: [0, 14], quality: [70, 98]}
      well_exposed:
        class_path: Darkened
        init_args: {root: data/photos, variants: 1, stops: [0, 0], full_well: [1.0e+6, 1.0e+6]}
      videos:
        class_path: Darkened
        init_args:
          root: data/videos/daylight
          only: [bigbuckbunny, bikes]
          validation_share: 0
          test_share: 0
          variants: 1
          stops: [3, 6]
          quality: [70, 95]
