# Figures as their papers print them. Each entry joins a table of the same dataset and protocol, and only if that
# table's test set is the whole one: it must have these clips and frames and, where one is given, this fingerprint.
- dataset: SDSD
  test_set: {clips: 25, frames: 750}
  protocol: first 30 frames at 960x512, 8-bit RGB, no rescaling to the reference
  source: Table I of the WaveLUT paper (He et al., "Optimizing 4D Lookup Table for Low-light Video Enhancement via Wavelet Priori", 2024).
  metrics: {psnr: higher, ssim: higher}
  rows:
    WaveLUT: 28.18 0.87
    FastLLVE: 27.61 0.85
    SMG-LLIE: 26.49 0.84
    DP3DF: 26.03 0.79
    SNRNet: 25.27 0.83
    SDSDNet: 24.92 0.73
    StableLLVE: 23.79 0.81
- dataset: SMID
  test_set: {clips: 49, frames: 1470}
  protocol: first 30 frames at 960x512, 8-bit RGB, no rescaling to the reference
  source: Table I of the WaveLUT paper.
  metrics: {psnr: higher, ssim: higher}
  rows:
    WaveLUT: 28.89 0.82
    SNRNet: 27.82 0.80
    FastLLVE: 27.62 0.80
    SMG-LLIE: 27.41 0.78
    DP3DF: 27.39 0.77
    StableLLVE: 26.22 0.78
    SDSDNet: 26.03 0.75
- dataset: SMID
  test_set: {clips: 49, frames: 1470}
  protocol: first 30 frames at 960x512, 8-bit RGB, no rescaling to the reference
  source: Table V of the WaveLUT paper.
  metrics: {psnr: higher, ssim: higher}
  rows:
    WaveLUT, no smoothness loss: 28.72 0.82
    WaveLUT, no monotonicity loss: 28.63 0.82
    WaveLUT, no Fourier loss: 28.53 0.82
    WaveLUT, no content loss: 23.88 0.73
- dataset: DID
  test_set: {clips: 87, frames: 2610}
  protocol: first 30 frames at 1920x1080, 8-bit RGB, no rescaling to the reference
  source: Table II of the WaveLUT paper.
  metrics: {psnr: higher, ssim: higher}
  rows:
    WaveLUT: 26.49 0.90
    FastLLVE: 24.16 0.86
    SNRNet: 24.05 0.90
    DP3DF: 22.39 0.88
    SDSDNet: 21.88 0.82
    StableLLVE: 21.64 0.83
- dataset: DID
  test_set: {clips: 87, frames: 2610}
  protocol: first 30 frames at 1920x1080, 8-bit RGB, no rescaling to the reference
  source: Table IV of the WaveLUT paper, which names no dataset; its last row equals the DID result.
  metrics: {psnr: higher, ssim: higher}
  rows:
    "WaveLUT #4, static fusion": 26.21 0.89
    "WaveLUT #3, no lighting prior": 26.07 0.89
    "WaveLUT #2, no merged weights": 25.69 0.88
    "WaveLUT #1, no merged weights, no lighting prior": 24.46 0.86
- dataset: DSEC
  protocol: sequences and metric implementations not stated
  source: Table III of the WaveLUT paper.
  metrics: {niqe: lower, brisque: lower, pi: lower}
  rows:
    WaveLUT: 3.66 24.84 3.09
    NeRco: 3.68 25.40 2.92
    SNRNet: 3.82 30.96 3.86
    DP3DF: 3.89 30.81 4.52
    FastLLVE: 3.90 26.10 3.15
- dataset: LOL v1
  test_set: {clips: 15, frames: 15, fingerprint: 3f76782e82d8891c}
  protocol: whole frames, 8-bit RGB, no rescaling to the reference
  sources:
    Retinexformer: 'Cai et al., "Retinexformer: One-stage Retinex-based Transformer for Low-light Image Enhancement", ICCV 2023.'
    HVI-CIDNet: 'Yan et al., "HVI: A New Color Space for Low-light Image Enhancement", CVPR 2025.'
    IAT: 'Cui et al., "You Only Need 90K Parameters to Adapt Light", BMVC 2022.'
    LYT-Net: 'Brateanu et al., "LYT-Net: Lightweight YUV Transformer-based Network for Low-Light Image Enhancement", arXiv:2401.15204.'
  metrics: {psnr: higher}
  rows:
    Retinexformer: "25.16"
    HVI-CIDNet: "23.81"
    IAT: "23.38"
    LYT-Net: "22.38"
