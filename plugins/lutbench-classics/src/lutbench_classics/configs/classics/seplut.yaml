# SepLUT at its published sizes and settings. Give the folder as --data.root.
version: 1
base: classics/fivek
model:
  class_path: LUTModule
  init_args:
    generator: SepLUT
    losses:
      pixel: MSE
      sparse: {class_path: Smoothness, init_args: {weight: 1.0e-4, steps: 0}}
    lr: 1.0e-4
    betas: [0.9, 0.999]
    schedule: constant
