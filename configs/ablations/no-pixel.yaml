# WaveLUT's Table V: without the content loss.
version: 1
model:
  init_args:
    losses: {pixel: null}
