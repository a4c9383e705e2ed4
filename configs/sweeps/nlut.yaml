# Style transfer: the baselines, pure NLUT with the paper's three ablations, and the default. Nothing is trained.
# Give a folder of pairs as --data.root. For the known grades add: --base nlut/known-grades --data.luts FOLDER
version: 1
base: nlut/style-pairs
variants:
  Reinhard: nlut/reinhard
  MKL: nlut/mkl
  pure NLUT: nlut/pure
  pure NLUT, no pre-training: nlut/no-pretraining
  pure NLUT, frozen bases: nlut/frozen-bases
  pure NLUT, content weight 5: nlut/more-content
  NLUT, stylize default: nlut/default
test_only:
  - pure NLUT
  - pure NLUT, no pre-training
  - pure NLUT, frozen bases
  - pure NLUT, content weight 5
  - NLUT, stylize default
