# CLUT-Net on LOL, at the budget of WaveLUT's ablation. Give the folder as --data.root.
version: 1
base: wavelut/ablation
model:
  class_path: LUTModule
  init_args:
    generator: {class_path: CLUT, init_args: {thumbnail: 128}}
    losses:
      pixel: L1
      colour: ColourCosine
    lr: 1.0e-3
    lr_scales: {cores: 5, own_axis: 5, other_axes: 2}
    warmup_steps: 20
