# What each idea does for the denoiser of wavelut/fast in a short first stage, on two synthetically darkened clips
# that no stage trains or tests on. The data is that of wavelut/fast-stage1.
version: 1
base:
  - wavelut/fast
  - wavelut/fast-stage1
  - {trainer.max_steps: 1500}
variants:
  denoiser:
  denoiser, no shimmer loss: {model.losses.restoration.shimmer: 0}
  denoiser, trained on runs of 2: {data.run: 2}
  denoiser, frame by frame: {model.denoiser: WaveletDenoiser}
tests:
  dark video:
    - wavelut/dark-video
    - {data.root: data/videos, data.only: [daylight/blackswan, daylight/camel]}
seeds: [0, 1]
