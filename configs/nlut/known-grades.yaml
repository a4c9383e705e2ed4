# A test set with a right answer: the one-shot clips of --data.root, each graded by each .cube of --data.luts.
version: 1
model:
  init_args:
    metrics: [PSNR]
    test_metrics: [PSNR, CIEDE2000]
data: KnownGrades
