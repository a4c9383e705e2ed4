# NLUT's Figure 10: test-time training leaves the bases alone.
version: 1
base: nlut/pure
name: compact NLUT, fine-tuned with frozen bases
model:
  init_args:
    tuner:
      init_args: {update_bases: false}
