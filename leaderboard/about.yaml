# The words of the leaderboard. Every score, interval and verdict on it comes from the result files.
version: 1
title: lutbench leaderboard
introduction:
  - >-
    lutbench trains and runs learned lookup tables (LUTs) for video. This page scores its two shipped models, and tests the
    claims of the two papers that it implements: WaveLUT, for low light, and NLUT, for style transfer. One script,
    leaderboard/reproduce, made every measured row.
pictures:
  - file: ../docs/before_after.webp
    caption: >-
      A real clip, synthetically darkened with noise and H.264; after lutbench enhance; and after lutbench stylize on
      top, with the inset photo as its style. It is in none of the training or test sets. The clip is imageio's (BSD
      licence), and the photo is by Rachel Michetti (CC0).
caveats:
  - >-
    "WaveLUT", "FastLLVE" and "NLUT" here are reduced models, trained for minutes on one CPU core. The papers train
    larger ones for far longer, on GPUs and on other data. A verdict holds for this setting, and neither proves nor refutes a
    paper in its own.
  - >-
    Rows compete only with rows that had the same training data and number of steps. The shipped models had more data
    and more steps, but never saw the video benchmark's kind of light.
  - >-
    A claim is confirmed if the 95% interval of the paired difference lies wholly on its side of zero, contradicted if
    wholly on the other, and otherwise not resolved. Each interval stands alone: of twenty between equal methods, expect
    one to leave out zero.
  - >-
    Three validation scenes are few. In 10 of WaveLUT's 27 runs they chose the checkpoint at step 800 over the last, and those
    mostly score lower on the test scenes. That is most of the spread between seeds, and it widens the intervals.
  - >-
    No output is rescaled to its reference, so PSNR mostly measures the guess at exposure. NIQE and BRISQUE need no
    reference, and can prefer noise to a clean picture: on the video benchmark, the reference itself has a worse NIQE than most
    outputs.
  - >-
    Times are for 1080p RGB frames in memory, from a pass of their own on an idle machine. lutbench enhance is quicker
    from file to file, where it works on YUV planes. FFmpeg's times include starting it and piping the frames through it.
    GFLOPs leave out test-time training, motion estimation and FFmpeg's filters.
command: leaderboard/reproduce --data DATA --only ROW
times: times
all_published: true

sections:
  - dataset: &video "synthetic: uneven light"
    title: Low-light video, synthetic uneven light
    text: >-
      Real clips with motion, as 7-frame takes of 320x192. Each is synthetically darkened by 3.5 to 5 stops, under lamps and
      a shadow that vary the light by 0.6 to 1.2 stops, and given sensor noise and H.264. Training has 216 takes of 9 scenes;
      3 other scenes choose the checkpoint, and 7 more are the test. Three of those 7 had been validation clips for the design
      of wavelut/fast's denoiser.
    baseline: WaveLUT
    timed: true
    claims:
      - {text: WaveLUT beats FastLLVE, row: WaveLUT, against: FastLLVE, published: 2.33}
  - dataset: *video
    title: "WaveLUT's Table IV: the parts"
    text: >-
      The same benchmark. Each row lacks one thing of the full model; #1 lacks the wavelet band, on which all three parts
      rest. The published differences are in dB, apparently on the DID dataset.
    baseline: WaveLUT
    rows:
      - &none "WaveLUT #1, no wavelet band"
      - &unmerged "WaveLUT #2, no merged weights"
      - &unlit "WaveLUT #3, no lighting prior"
      - &static "WaveLUT #4, static fusion"
    claims:
      - {text: The three parts together help, row: WaveLUT, against: *none, published: 2.03}
      - {text: Weights merged from the wavelet band help on their own, row: *unlit, against: *none, published: 1.61}
      - {text: The dynamically fused lighting prior helps on its own, row: *unmerged, against: *none, published: 1.23}
      - {text: The lighting prior adds to the merged weights, row: *static, against: *unlit, published: 0.14}
      - {text: Dynamic fusion beats static fusion, row: WaveLUT, against: *static, published: 0.28}
  - dataset: *video
    title: "WaveLUT's Table V: the losses"
    text: The same benchmark, with one loss left out of each row. The published differences are in dB, on the SMID dataset.
    baseline: WaveLUT
    rows:
      - &content WaveLUT, no content loss
      - &fourier WaveLUT, no Fourier loss
      - &smooth WaveLUT, no smoothness loss
      - &monotone WaveLUT, no monotonicity loss
    claims:
      - {text: The content loss helps, row: WaveLUT, against: *content, published: 5.01}
      - {text: The CLIP-weighted Fourier loss helps, row: WaveLUT, against: *fourier, published: 0.36}
      - {text: The smoothness loss helps, row: WaveLUT, against: *smooth, published: 0.17}
      - {text: The monotonicity loss helps, row: WaveLUT, against: *monotone, published: 0.26}
  - dataset: "synthetic: uneven light, validation"
    title: The budget
    text: The full model on the benchmark's validation scenes, with half and twice its steps. Each is one run.
    baseline: WaveLUT
  - dataset: brackets
    title: Real exposure brackets
    text: >-
      Real photos: a dark exposure, and the well-exposed one of the same bracket. The targets have much the same mean, which
      favours a plain gain. Only wavelut/fast was trained on other scenes of this set; for the rest it shows how training on
      synthetic video carries over.
    baseline: Plain gain
  - dataset: night
    title: Real night clips, no reference
    text: The first 7 frames of real, very dark clips of people, at 320x240. No row was trained on them, but they were among the clips
      by which wavelut/fast was judged by eye. Of the methods, the two that smooth most score worst.
    baseline: Plain gain
  - dataset: LOL v1
    title: LOL, real photos
    text: >-
      LOL's official test set. 14 of its 15 scenes occur in its training part at another exposure, so it flatters. wavelut/fast
      saw 260 of the 485 training pairs, among other data; the published models were trained on all of them, on GPUs, for this
      set alone.
    baseline: Plain gain
  - dataset: &grades "synthetic: known grades of daylight, as video"
    title: Style transfer on video, synthetic known grades
    text: >-
      Six real clips, each synthetically graded by a film LUT. The graded first frame is the style, the last six frames are the
      content, and their true grade is the reference. Two settings of nlut/look's auto mode were changed after stills of these
      clips had been scored once.
    baseline: MKL
  - dataset: &pairs "style pairs: style-pairs"
    title: Style transfer on real pairs
    text: >-
      Photos and styles of like content, scored by the VGG-16 losses that NLUT minimises. There is no right answer: the
      unchanged input has no content loss, and a low style loss does not prove a good picture. The settings of nlut/look's
      tuner were chosen with these pairs in view.
    baseline: MKL
  - dataset: *pairs
    title: NLUT's ablations
    text: >-
      The same pairs. The paper shows these as pictures, with no figures. Each seed is pre-trained once, and the rows differ
      only in their 20 steps of test-time training.
    baseline: NLUT
    rows: [&fresh "NLUT, fresh weights", &frozen "NLUT, frozen bases", &heavier "NLUT, content weight 5"]
    claims:
      - {text: Pre-training gets nearer the style in 20 steps, row: NLUT, against: *fresh, metric: style_loss}
      - {text: Tuning the bases gets nearer the style, row: NLUT, against: *frozen, metric: style_loss}
      - {text: A heavier content loss keeps more of the content, row: *heavier, against: NLUT, metric: content_loss}
      - {text: A lighter content loss takes more of the style, row: NLUT, against: *heavier, metric: style_loss}

methods:
  wavelut/fast:
    text: >-
      The shipped model behind lutbench enhance: a metered tone curve and a small 4D LUT, and a recurrent denoiser that
      follows motion. It is the project's own design, not the paper's network.
    trained_on: LOL, the brackets' training scenes, and synthetically darkened photos and clips
  WaveLUT:
    text: >-
      He et al. (2024), reduced: a grid of 17 points and 9 prior levels for the paper's 33, a denoiser of half the width, and a
      128-pixel copy of the clip to predict from. A step is four 7-frame crops of 32 pixels, against the paper's eight of 256.
      The Fourier loss has weight 0.02, and CLIP is asked every 400 steps. Its learning rates are the better of two tried on
      the validation scenes.
  *none : {text: "WaveLUT with no wavelet low band, and so no merged weights, lighting prior or fusion."}
  *unmerged : {text: "WaveLUT whose basis LUTs are weighted from the clip alone, not also from its low band."}
  *unlit : {text: "WaveLUT whose fourth coordinate is the intensity map alone, with nothing to fuse."}
  *static : {text: "WaveLUT with the two maps summed, under the same dropout as the attention that this replaces."}
  *content : {text: "WaveLUT trained without its Charbonnier and SSIM terms."}
  *fourier : {text: "WaveLUT trained without its terms on Fourier amplitude and phase."}
  *smooth : {text: "WaveLUT trained with no penalty on steps between LUT entries or on the mixing weights."}
  *monotone : {text: "WaveLUT trained with no penalty on LUT entries that fall."}
  WaveLUT, half the steps: {text: WaveLUT with its whole schedule halved.}
  WaveLUT, twice the steps: {text: WaveLUT with its whole schedule doubled.}
  FastLLVE:
    text: >-
      Li et al. (2023), on which WaveLUT builds, reduced in the same way and trained with its own losses. A grid pattern can show
      in its pictures.
  3D LUT:
    text: >-
      Zeng et al. (2020): one image-adaptive 3D LUT for a clip, with no denoiser. Like the next three it keeps its published grid
      and losses, looks at a 128-pixel copy, and has WaveLUT's batches. Its learning rates were not tuned on this benchmark.
  AdaInt: {text: "Yang et al. (CVPR 2022): a 3D LUT whose grid points are predicted too."}
  SepLUT: {text: "Yang et al. (ECCV 2022): a curve for each channel, and then a 3D LUT."}
  CLUT: {text: "Zhang et al. (2022): a 3D LUT mixed from compressed bases."}
  Zero-DCE:
    text: >-
      Guo et al. (2020): a curve for every pixel, learnt with no targets. A step is four frames shrunk to 64 pixels, and two of
      its losses weigh more than in the paper.
    trained_on: 72 dark takes of the video benchmark, with no targets
  Plain gain:
    text: The curve g x / (1 + (g - 1) x), with the g that brings each frame's mean to 0.45.
  Plain gain, hqdn3d:
    text: That gain, and then FFmpeg's spatial and temporal filter, at the best of four strengths by validation SSIM.
  Plain gain, nlmeans:
    text: That gain, and then FFmpeg's non-local means, at the best of four strengths by validation SSIM.
  nlut/look, auto:
    text: >-
      The shipped model behind lutbench stylize, in its default mode. It matches pixels if the style shows the same scene, and
      otherwise goes part of the way from the look to the palette. It is the project's own design, not the paper's network.
    trained_on: &graded photos under synthetic grades
  nlut/look, look: {text: "One pass of that network, which takes a style's grade and not its colours.", trained_on: *graded}
  nlut/look, palette: {text: "That look, and then test-time training towards the style's colours.", trained_on: *graded}
  NLUT:
    text: >-
      Chen et al. (2023), reduced: 64 bases for the paper's 2,048, VGG-16, and 64-pixel pictures. It is pre-trained on 3,000
      pairs, against 2.1 million, and then tuned on each test case for 20 steps.
    trained_on: &photos random pairs of 458 photos
  *fresh : {text: "NLUT tuned from new random weights, in place of the pre-trained ones.", trained_on: *photos}
  *frozen : {text: "NLUT whose tuning leaves the basis LUTs alone.", trained_on: *photos}
  *heavier : {text: "NLUT tuned with five times the weight on the content loss.", trained_on: *photos}
  MKL: {text: "Pitié and Kokaram (2007): the linear map that gives the content the style's colour mean and covariance."}
  Reinhard: {text: "Reinhard et al. (2001): each channel of a decorrelated colour space gets the style's mean and spread."}

references:
  - 'WaveLUT: He et al., "Optimizing 4D Lookup Table for Low-light Video Enhancement via Wavelet Priori", arXiv:2409.08585, 2024.'
  - 'NLUT: Chen et al., "NLUT: Neural-based 3D Lookup Tables for Video Photorealistic Style Transfer", arXiv:2303.09170, 2023.'
  - 'FastLLVE: Li et al., "FastLLVE: Real-Time Low-Light Video Enhancement with Intensity-Aware Lookup Table", ACM Multimedia 2023.'
  - '3D LUT: Zeng et al., "Learning Image-adaptive 3D Lookup Tables for High Performance Photo Enhancement in Real-time", TPAMI 2020.'
  - 'AdaInt: Yang et al., "AdaInt: Learning Adaptive Intervals for 3D Lookup Tables on Real-time Image Enhancement", CVPR 2022.'
  - 'SepLUT: Yang et al., "SepLUT: Separable Image-adaptive Lookup Tables for Real-time Image Enhancement", ECCV 2022.'
  - 'CLUT: Zhang et al., "CLUT-Net: Learning Adaptively Compressed Representations of 3DLUTs for Lightweight Image Enhancement", ACM Multimedia 2022.'
  - 'Zero-DCE: Guo et al., "Zero-Reference Deep Curve Estimation for Low-Light Image Enhancement", CVPR 2020.'
  - 'MKL: Pitié and Kokaram, "The Linear Monge-Kantorovitch Linear Colour Mapping for Example-Based Colour Transfer", CVMP 2007.'
  - 'Reinhard: Reinhard et al., "Color Transfer between Images", IEEE Computer Graphics and Applications, 2001.'
  - 'Metrics: SSIM, Wang et al. (2004); BRISQUE, Mittal et al. (2012); NIQE, Mittal et al. (2013); LPIPS, Zhang et al. (2018).'
  - >-
    Clips: DAVIS 2016 (Perazzi et al.); Tassano, Delon and Veit; Intel (CC BY 4.0); the Blender Foundation. The night clips are
    apparently from ARID (Xu et al.).
  - >-
    Photos: LOL (Wei et al., 2018); the brackets, apparently from SICE (Cai, Gu and Zhang, 2018; CC BY-NC 4.0); COCO (Lin et al.);
    BSDS500 (Arbelaez et al.); the style pairs of Luan et al. (2017). The film LUTs are G'MIC's.
