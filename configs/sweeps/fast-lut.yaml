# What each idea does for the LUT of wavelut/fast, on LOL's validation list. The data is that of wavelut/fast-data.
version: 1
base:
  - wavelut/fast
  - wavelut/fast-data
  - wavelut/fast-stage2
  - {model.denoiser: null, data.test_on: validation}
variants:
  LUT:
  LUT, no jitter: {model.generator.jitter: 0}
  LUT, no tolerance: {model.generator.tolerance: 0.1}
  LUT, one loss: {model.losses.colour: null}
  LUT, no synthetic pairs:
    data.parts: {well_exposed: null, dark: null, murky: null, backlit: null, night: null, hazy: null, staged: null}
seeds: [0, 1]
