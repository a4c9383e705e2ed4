# The paper's kind of test-time training, Adam on the whole generator, on the weights of nlut/compact.
# It runs at 64 pixels and a rate of 5e-4, where the paper has 256 and 1e-4. docs/nlut.md lists every departure.
version: 1
name: compact NLUT, fine-tuned
ckpt_path: nlut/compact
model:
  init_args:
    tuner:
      class_path: FineTuner
      init_args:
        losses:
          style: Style
          content: Content
          smooth: {class_path: Smoothness, init_args: {weight: 30, of: table, mixing: 0, edge_weight: 2}}
          monotone: {class_path: Monotonicity, init_args: {weight: 1000, of: table, squared: true, edge_weight: 4}}
        steps: 20
        side: 64
        lr: 5.0e-4
