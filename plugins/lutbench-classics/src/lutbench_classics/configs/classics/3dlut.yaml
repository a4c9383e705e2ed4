# The image-adaptive 3D LUT at its published sizes and settings. Give the folder as --data.root.
version: 1
base: classics/fivek
model:
  class_path: LUTModule
  init_args:
    generator: Adaptive3DLUT
    losses:
      pixel: MSE
      smooth: {class_path: Smoothness, init_args: {weight: 1.0e-4, edge_weight: 2}}
      monotone: {class_path: Monotonicity, init_args: {weight: 10}}
    lr: 1.0e-4
    betas: [0.9, 0.999]
    schedule: constant
