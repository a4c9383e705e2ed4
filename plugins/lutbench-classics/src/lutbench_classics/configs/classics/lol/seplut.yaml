# SepLUT on LOL, at the budget of WaveLUT's ablation. Give the folder as --data.root.
version: 1
base: wavelut/ablation
model:
  class_path: LUTModule
  init_args:
    generator: {class_path: SepLUT, init_args: {thumbnail: 128}}
    losses:
      pixel: MSE
      sparse: {class_path: Smoothness, init_args: {weight: 1.0e-4, steps: 0}}
    lr: 2.0e-3
    warmup_steps: 20
