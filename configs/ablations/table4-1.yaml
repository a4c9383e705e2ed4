# WaveLUT's Table IV, row 1: no merged weights and no lighting prior.
version: 1
model:
  init_args:
    generator: {merge: 0}
    prior: {fusion: null}
