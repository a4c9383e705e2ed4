version: 1
model:
  test_metrics: [NIQE, BRISQUE, {class_path: WarpedLPIPS, init_args: {gap: 5, every: 7}}]
data: {class_path: Unpaired, root: data/videos/night, only: people-*, frames: 7}
