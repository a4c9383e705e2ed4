# What `lutbench stylize` does: the shipped weights with their own tuner.
version: 1
name: NLUT, stylize default
ckpt_path: nlut/compact
