# Style transfer: the baselines, the compact NLUT with the paper's three ablations, and stylize's modes. Nothing is trained.
# Give a folder of pairs as --data.root. For another test set add, say: --base nlut/known-grades --data.luts FOLDER
version: 1
base: nlut/style-pairs
variants:
  Reinhard: nlut/reinhard
  MKL: nlut/mkl
  compact NLUT, fine-tuned: nlut/pure
  compact NLUT, fine-tuned from fresh weights: nlut/no-pretraining
  compact NLUT, fine-tuned with frozen bases: nlut/frozen-bases
  compact NLUT, fine-tuned with content weight 5: nlut/more-content
  LookLUT, look: [nlut/default, {model.mode: look}]
  LookLUT, palette: [nlut/default, {model.mode: palette}]
  LookLUT, match: [nlut/default, {model.mode: match}]
  LookLUT, auto: nlut/default
test_only:
  - compact NLUT, fine-tuned
  - compact NLUT, fine-tuned from fresh weights
  - compact NLUT, fine-tuned with frozen bases
  - compact NLUT, fine-tuned with content weight 5
  - LookLUT, look
  - LookLUT, palette
  - LookLUT, match
  - LookLUT, auto
