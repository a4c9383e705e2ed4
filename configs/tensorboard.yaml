# An overlay that also logs for TensorBoard, in the run's folder. It needs `pip install 'lutbench[tensorboard]'`.
version: 1
trainer:
  logger+:
    class_path: lightning.pytorch.loggers.TensorBoardLogger
    init_args: {save_dir: ., name: tensorboard, version: "", default_hp_metric: false}
