# The MKL colour transfer as published, with no limit on its gain. It has nothing to train.
version: 1
name: MKL
model:
  class_path: NLUT
  init_args:
    generator: {class_path: MKL, init_args: {max_gain: null}}
