# WaveLUT's Table IV, row 2: the lighting prior with dynamic fusion, but no merged weights.
version: 1
model:
  init_args:
    generator: {merge: 0}
