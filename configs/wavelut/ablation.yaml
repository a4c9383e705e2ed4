# A small, equal budget for comparisons on LOL: about four minutes on one CPU core.
version: 1
base: wavelut/lol
model:
  init_args:
    losses:
      fourier: {init_args: {refresh_every: 250}}
      monotone: {init_args: {weight: 10}}
    lr_scales: null
trainer:
  max_steps: 1750
  val_check_interval: 250
