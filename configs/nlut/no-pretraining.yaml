# NLUT's Figure 7: test-time training from fresh weights.
version: 1
base: nlut/pure
name: compact NLUT, fine-tuned from fresh weights
model:
  init_args:
    tuner:
      init_args: {pretrained: false}
