# WaveLUT's Table IV: what each part of the model adds. Give LOL's folder as --data.root.
# For the paper's own setting add: --base wavelut/did
version: 1
base: wavelut/ablation
variants:
  "#1 no merged weights, no lighting prior": ablations/table4-1
  "#2 no merged weights": ablations/table4-2
  "#3 no lighting prior": ablations/table4-3
  "#4 static fusion": ablations/table4-4
  WaveLUT:
baseline: WaveLUT
seeds: [0, 1, 2]
