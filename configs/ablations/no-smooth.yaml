# WaveLUT's Table V: without the smoothness loss.
version: 1
model:
  init_args:
    losses: {smooth: null}
