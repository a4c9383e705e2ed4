# The FiveK recipe that the four methods share: 400 epochs of one photo a step. It names no model.
version: 1
data:
  class_path: FiveK
  init_args: {batch_size: 1, crop: 288}
trainer:
  max_epochs: 400
