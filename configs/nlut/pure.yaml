# The paper's method on the shipped weights: no closed-form start, and Adam on the whole generator at test time.
version: 1
name: pure NLUT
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
