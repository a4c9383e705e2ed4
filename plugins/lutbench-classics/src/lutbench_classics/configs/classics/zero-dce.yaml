# Zero-DCE at its published sizes. Give a folder of under- and overexposed pictures as --data.root.
version: 1
model:
  class_path: ZeroDCE
  init_args:
    generator: Identity
    denoiser: DCENet
    losses:
      spatial: SpatialConsistency
      exposure: ExposureControl
      # The paper prints 0.5 and 20. With the smoothness as a mean over pixels, those flatten the picture to grey.
      colour: {class_path: ColourConstancy, init_args: {weight: 2}}
      smooth: {class_path: IlluminationSmoothness, init_args: {weight: 1000}}
    metrics: [FittedNIQE]
    lr: 1.0e-4
    betas: [0.9, 0.999]
    schedule: constant
data:
  class_path: Unpaired
  init_args: {batch_size: 8, crop: 512, shrink: true}
trainer:
  max_epochs: 100
