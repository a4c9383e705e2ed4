# WaveLUT's Tables IV and V. The full model is in trained.yaml.
version: 1
base: [wavelut/uneven-light, tests/uneven-light.yaml, {score_input: false}]
variants:
  "WaveLUT #1, no wavelet band": [ablations/table4-1, {model.generator.wavelet: null}]
  "WaveLUT #2, no merged weights": ablations/table4-2
  "WaveLUT #3, no lighting prior": ablations/table4-3
  "WaveLUT #4, static fusion": ablations/table4-4
  WaveLUT, no content loss: ablations/no-pixel
  WaveLUT, no Fourier loss: ablations/no-fourier
  WaveLUT, no smoothness loss: ablations/no-smooth
  WaveLUT, no monotonicity loss: ablations/no-monotone
tests:
  uneven-light:
seeds: [0, 1, 2]
