# WaveLUT's Table V: without the monotonicity loss.
version: 1
model:
  init_args:
    losses: {monotone: null}
