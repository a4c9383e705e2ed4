# WaveLUT's Table IV, row 4: static fusion in place of dynamic fusion.
version: 1
model:
  init_args:
    prior: {fusion: StaticFusion}
