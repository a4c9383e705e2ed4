# CLUT-Net at its published sizes and settings. Give the folder as --data.root.
version: 1
base: classics/fivek
model:
  class_path: LUTModule
  init_args:
    generator: CLUT
    losses:
      pixel: L1
      colour: ColourCosine
    lr: 1.0e-4
    betas: [0.9, 0.999]
    schedule: constant
