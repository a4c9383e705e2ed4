# The paper's network sized for a CPU, on VGG-16. Its weights ship. Its tuner starts from MKL, and transfers strongly.
version: 1
model:
  class_path: NLUT
  init_args:
    generator:
      class_path: NeuralLUT
      init_args:
        bases: 64
        own_rank: 8
        cross_rank: 15
        width: 32
        kernel: 1
        side: 64
        pooled_side: 16
        differences: true
        vgg: 16
    losses:
      style: Style
      content: {class_path: Content, init_args: {weight: 0.5}}
      palette: {class_path: Palette, init_args: {weight: 12}}
      spots: {class_path: Spots, init_args: {weight: 20}}
      smooth: {class_path: Smoothness, init_args: {weight: 30, of: table, mixing: 0, edge_weight: 2}}
      monotone: {class_path: Monotonicity, init_args: {weight: 1000, of: table, squared: true, edge_weight: 4}}
    tuner:
      class_path: SmoothTuner
      init_args:
        start: {class_path: MKL, init_args: {max_gain: 2}}
        network_share: 0.5
        losses:
          style: {class_path: Style, init_args: {least_texture: 0.4}}
          content: {class_path: Content, init_args: {weight: 0.25}}
          palette: {class_path: Palette, init_args: {weight: 8}}
          spots: {class_path: Spots, init_args: {weight: 10, plain: 0.5}}
        stiffness: 0.005
        steps: 22
        side: 96
    metrics:
      - {class_path: StyleLoss, init_args: {side: 64}}
      - {class_path: ContentLoss, init_args: {side: 64}}
    test_metrics: [StyleLoss, ContentLoss]
    lr: 1.0e-3
    lr_scales: {cores: 0.3, own_axis: 0.1, cross_axes: 0.1}
    warmup_steps: 30
data:
  class_path: StylePhotos
  init_args: {side: 80, crop: 64, batch_size: 3, flips: false, held: 24, regrade: 1.0, matched: 0.4}
trainer:
  max_steps: 2000
  val_check_interval: 400
  check_val_every_n_epoch: null
  gradient_clip_val: 5
  precision: 32-true
