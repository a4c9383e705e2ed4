# NLUT's Figure 7: test-time training from fresh weights.
version: 1
base: nlut/pure
name: pure NLUT, no pre-training
model:
  init_args:
    tuner:
      init_args: {pretrained: false}
