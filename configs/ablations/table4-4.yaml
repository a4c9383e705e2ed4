# WaveLUT's Table IV, row 4: static fusion in place of dynamic fusion, with the same dropout.
version: 1
model:
  init_args:
    prior:
      fusion: {class_path: StaticFusion, init_args: {dropout: 0.5}}
