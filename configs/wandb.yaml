# An overlay that also logs to Weights & Biases. It uploads, unless WANDB_MODE=offline is set.
version: 1
trainer:
  logger+:
    class_path: lightning.pytorch.loggers.WandbLogger
    init_args: {project: lutbench}
