# The reduced WaveLUT of the leaderboard, on its video benchmark: about three minutes of one CPU core.
version: 1
base: [wavelut/ablation, uneven-light]
model:
  init_args:
    losses:
      fourier: {init_args: {refresh_every: 400}}
    lr: 1.0e-3
    lr_scales: {bases: 5, head: 0.3}
