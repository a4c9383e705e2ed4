# An overlay that trains existing weights further on your own pairs:
#   lutbench fit --ckpt_path wavelut/fast --config finetune --data.root PAIRS
version: 1
name: finetuned
model:
  init_args:
    lr: 3.0e-4
    lr_scales: null  # The weights' last stage may have frozen some parts.
    schedule: cosine
    restarts: null
    warmup_steps: 20
data:
  class_path: Paired
  init_args: {batch_size: 8, crop: 64, flips: false, target_as_style: true}
trainer:
  max_steps: 500
  val_check_interval: 100
  check_val_every_n_epoch: null
  gradient_clip_val: 1.0
  precision: auto
