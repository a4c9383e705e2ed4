# The network that `lutbench stylize` runs, pre-trained on known grades. Its weights ship with lutbench.
# Give a folder of photos as --data.root and a folder of LUT files as --data.looks.
version: 1
model:
  class_path: NLUT
  init_args:
    generator: LookLUT
    losses:
      error: {class_path: LogMSE, init_args: {floor: 1.0e-3}}
    mode: auto
    tuner:
      class_path: SmoothTuner
      init_args:
        losses:
          style: {class_path: Style, init_args: {least_texture: 0.4, vgg_weights: shipped}}
          content: {class_path: Content, init_args: {weight: 0.25, vgg_weights: shipped}}
          palette: {class_path: Palette, init_args: {weight: 8}}
          spots: {class_path: Spots, init_args: {weight: 10, plain: 0.5}}
          skin: {class_path: Skin, init_args: {weight: 2000}}
        stiffness: 0.005
        steps: 16
        side: 80
    metrics: [PSNR]
    lr: 2.0e-3
    lr_scales: {cores: 0.5, own_axis: 0.1, cross_axes: 0.1}
    warmup_steps: 100
data:
  class_path: RandomGrades
  init_args:
    crop: 48
    batch_size: 32
    flips: false
    held: 24
    count: 192
    held_looks: [fuji_800z*, kodak_elite*, polaroid_690*, goldfx*]
trainer:
  max_steps: 16000
  val_check_interval: 2000
  check_val_every_n_epoch: null
  gradient_clip_val: 2
  precision: 32-true
