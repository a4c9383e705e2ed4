# WaveLUT's Table V: without the CLIP-weighted Fourier loss.
version: 1
model:
  init_args:
    losses: {fourier: null}
