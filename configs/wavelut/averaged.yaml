# An overlay that validates and saves a moving average of the weights.
version: 1
trainer:
  callbacks:
    - class_path: lightning.pytorch.callbacks.EMAWeightAveraging
      init_args: {decay: 0.995, use_buffers: false}
