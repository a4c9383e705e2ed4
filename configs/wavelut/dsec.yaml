# A trained checkpoint on DSEC, which has no references: the paper's Table III.
# lutbench test --config wavelut/dsec --ckpt_path FILE --data.root FOLDER
version: 1
model:
  init_args:
    test_metrics: [NIQE, BRISQUE, WarpingError]
data:
  class_path: DSEC
