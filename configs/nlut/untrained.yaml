# The default without its pre-training. Before training, LookLUT changes nothing.
version: 1
base: nlut/look
name: auto with no network
model:
  init_args:
    generator: Identity
