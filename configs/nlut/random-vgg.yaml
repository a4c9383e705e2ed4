# Lay over nlut/paper to check shapes and speed with no download. VGG is random, so the losses mean nothing.
version: 1
model:
  init_args:
    generator: &random {init_args: {vgg_weights: random}}
    losses: &losses {style: *random, content: *random}
    tuner: {init_args: {losses: *losses}}
    metrics:
      - {class_path: StyleLoss, init_args: {vgg_weights: random}}
