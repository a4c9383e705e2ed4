# The image-adaptive 3D LUT on LOL, at the budget of WaveLUT's ablation. Give the folder as --data.root.
version: 1
base: wavelut/ablation
model:
  class_path: LUTModule
  init_args:
    generator: {class_path: Adaptive3DLUT, init_args: {thumbnail: 128}}
    losses:
      pixel: MSE
      smooth: {class_path: Smoothness, init_args: {weight: 1.0e-4, edge_weight: 2}}
      monotone: {class_path: Monotonicity, init_args: {weight: 10}}
    lr: 5.0e-4
    lr_scales: {bases: 4}
    warmup_steps: 20
