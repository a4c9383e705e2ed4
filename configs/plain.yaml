# An image-to-image network with no LUT before it. Name yours as --model.denoiser my_network.py:MyNetwork.
version: 1
model:
  class_path: LUTModule
  generator: Identity
  losses:
    pixel: Charbonnier
