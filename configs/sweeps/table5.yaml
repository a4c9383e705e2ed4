# WaveLUT's Table V: what each loss adds. Give LOL's folder as --data.root.
# For the paper's own setting add: --base wavelut/smid
version: 1
base: wavelut/ablation
variants:
  no content loss: ablations/no-pixel
  no Fourier loss: ablations/no-fourier
  no smoothness loss: ablations/no-smooth
  no monotonicity loss: ablations/no-monotone
  WaveLUT:
baseline: WaveLUT
seeds: [0, 1, 2]
