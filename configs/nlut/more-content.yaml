# NLUT's Figures 9 and 11: five times the weight on the content loss at test time.
version: 1
base: nlut/pure
name: compact NLUT, fine-tuned with content weight 5
model:
  init_args:
    tuner:
      init_args: {losses: {content: {init_args: {weight: 5}}}}
