# A test set with a right answer: a look of --data.looks on two unrelated photos of --data.root.
version: 1
model:
  init_args:
    metrics: [PSNR]
    test_metrics: [PSNR, CIEDE2000]
data: CarriedLooks
