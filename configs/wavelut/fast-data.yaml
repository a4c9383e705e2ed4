# An overlay with the data of the shipped LUT: real pairs from LOL and from brackets, and synthetic pairs from photos.
# It expects lol/, brackets/ and photos/ under data/; --data.parts.NAME.root moves one.
version: 1
data:
  class_path: Views
  init_args:
    batch_size: 64
    crop: 32
    shrink: true
    flips: false  # The meter tells the top of a picture from the bottom.
    repeats: {lol: 33, brackets: 32, well_exposed: 6, night: 2}
    veiled: {lol: 0.1, brackets: 0.05, dark: 0.15, night: 0.1, staged: 0.2}
    parts:
      lol: {class_path: LOL, init_args: {root: data/lol}}
      brackets: {class_path: Paired, init_args: {root: data/brackets}}
      well_exposed:
        class_path: Relit
        init_args:
          {root: data/photos, least_level: 85, variants: 1, stops: [0, 0], full_well: [1.0e+6, 1.0e+6], logos: 0.1}
      dark:
        class_path: Relit
        init_args:
          {root: data/photos, least_level: 85, variants: 14, stops: [0.7, 5.5], full_well: [3000, 40000], gamma: [2.15, 2.5],
           logos: 0.1}
      murky:
        class_path: Relit
        init_args:
          {root: data/photos, least_level: 85, variants: 5, stops: [3, 8], full_well: [4000, 40000], black_level: [-3, 12],
           quality: [50, 95], logos: 0.2}
      backlit:
        class_path: Relit
        init_args: {root: data/photos, least_level: 85, variants: 5, stops: [0, 1], backlit: 1}
      night:
        class_path: Relit
        init_args:
          {root: data/photos, least_level: 85, variants: 4, stops: [0, 4.5], full_well: [2000, 20000], black_level: [-3, 4],
           quality: [50, 95], night: 1, lamps: 0.9, logos: 0.1}
      hazy:
        class_path: Relit
        init_args:
          {root: data/photos, least_level: 85, variants: 4, stops: [1.5, 5], full_well: [3000, 30000], black_level: [5, 22],
           night: 0.5, lamps: 0.7}
      staged:
        class_path: Relit
        init_args: {root: data/photos, least_level: 85, variants: 2, stops: [0, 3], full_well: [5000, 40000], staged: 1}
