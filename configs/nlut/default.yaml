# What `lutbench stylize` does: the shipped weights in mode auto. Add --model.mode look, palette or match for the others.
version: 1
name: LookLUT, auto
ckpt_path: nlut/look
