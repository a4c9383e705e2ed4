# AdaInt on LOL, at the budget of WaveLUT's ablation. Give the folder as --data.root.
version: 1
base: wavelut/ablation
model:
  class_path: DelayedStart
  init_args:
    generator: {class_path: AdaInt, init_args: {thumbnail: 128}}
    losses:
      pixel: MSE
      sparse: {class_path: Smoothness, init_args: {weight: 1.0e-4, steps: 0}}
      monotone: {class_path: Monotonicity, init_args: {weight: 10}}
    lr: 1.0e-3
    lr_scales: {bases: 2, intervals: 0.5}
    warmup_steps: 20
    # The same share of the run as the published 5 epochs of 400.
    frozen_steps: {intervals: 22}
