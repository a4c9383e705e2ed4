# The default without its pre-training, since LookLUT changes nothing until it is trained. Lay a test set over it.
version: 1
base: nlut/look
name: auto with no network
model:
  init_args:
    generator: Identity
    lr_scales: null
