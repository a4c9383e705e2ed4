# The same with the centred faces of --data.portraits as the contents, and the error on their skin.
version: 1
base: nlut/carried-looks
model:
  init_args:
    test_metrics: [PSNR, FaceCIEDE2000]
