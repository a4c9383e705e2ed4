# FastLLVE on LOL, at the sizes and budget of WaveLUT's ablation. Give the folder as --data.root.
version: 1
base: wavelut/ablation
model:
  init_args:
    generator: {wavelet: null, merge: 0}
    prior: {fusion: null}
    losses:
      pixel: {ssim: 0}
      fourier: null
      smooth: {steps: 0}
