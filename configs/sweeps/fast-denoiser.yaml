# What each idea does for the denoiser of wavelut/fast, on LOL's validation list, in a short second stage.
# Give the first stage's weights as --ckpt_path.
version: 1
base:
  - wavelut/fast
  - wavelut/fast-data
  - wavelut/fast-stage2
  - {data.test_on: validation, data.batch_size: 12, data.crop: 64}
  - {trainer.max_steps: 1500, trainer.val_check_interval: 1500}
variants:
  denoiser:
  denoiser, no shrinkage: {model.denoiser.shrinkage: false}
  denoiser, DDFN on pixels:
    model.denoiser: {class_path: DDFN, init_args: {width: 4, residual: true}}
  denoiser, no synthetic noise:
    data.parts: {dark: null, compressed: null, well_exposed: null, videos: null}
  denoiser, trained in float32: {trainer.precision: 32-true}
seeds: [0, 1]
