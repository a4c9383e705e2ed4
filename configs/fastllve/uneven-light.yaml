# FastLLVE on the leaderboard's video benchmark, at the sizes, rates and budget of wavelut/uneven-light.
version: 1
base: [fastllve/lol, uneven-light]
model:
  init_args:
    lr: 1.0e-3
    lr_scales: {bases: 5, head: 0.3}
