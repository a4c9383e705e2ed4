# AdaInt at its published sizes and settings. Give the folder as --data.root.
version: 1
base: classics/fivek
model:
  class_path: DelayedStart
  init_args:
    generator: AdaInt
    losses:
      pixel: MSE
      sparse: {class_path: Smoothness, init_args: {weight: 1.0e-4, steps: 0}}
      monotone: {class_path: Monotonicity, init_args: {weight: 10}}
    lr: 1.0e-4
    betas: [0.9, 0.999]
    schedule: constant
    lr_scales: {intervals: 0.1}
    frozen_steps: {intervals: 22500}
