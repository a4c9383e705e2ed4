# The Reinhard colour transfer as published, with no limit on its gain. It has nothing to train.
version: 1
name: Reinhard
model:
  class_path: NLUT
  init_args:
    generator: {class_path: Reinhard, init_args: {max_gain: null}}
