# WaveLUT's Table IV, row 3: merged weights, but no lighting prior.
version: 1
model:
  init_args:
    prior: {fusion: null}
