# What each idea does for the LUT of wavelut/fast, on LOL's validation list. The data is that of wavelut/fast-data.
version: 1
base:
  - wavelut/fast
  - wavelut/fast-data
  - wavelut/fast-stage1
  - {data.test_on: validation, model.test_metrics: [PSNR, SSIM]}
variants:
  LUT:
  LUT from the crop: {model.generator.thumbnail: null, data.shrink: false, data.crop: 96}
  LUT, no tone curve: {model.generator.curve: false}
  LUT, 33-point grid: {model.generator.size: 33}
  LUT, exposure jitter: {data.gain_jitter: 1.5}
  LUT, no synthetic pairs:
    data.parts: {dark: null, compressed: null, well_exposed: null, videos: null}
  LUT, averaged weights: wavelut/averaged
seeds: [0, 1]
