# FastLLVE at its published sizes and settings: WaveLUT's network with no wavelet, and its own losses.
# The weights start from PyTorch's defaults, as in WaveLUT.
version: 1
base: wavelut/paper
model:
  init_args:
    generator: {wavelet: null, merge: 0}
    prior: {fusion: null}
    losses:
      pixel: {ssim: 0}
      fourier: null
      smooth: {steps: 0}
