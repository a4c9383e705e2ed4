# The four classic methods and FastLLVE on LOL. Each takes its data and trainer from wavelut/ablation, so the
# budget is that of sweeps/table4. Give LOL's folder as --data.root.
version: 1
variants:
  3D LUT: classics/lol/3dlut
  AdaInt: classics/lol/adaint
  SepLUT: classics/lol/seplut
  CLUT: classics/lol/clut
  FastLLVE: fastllve/lol
seeds: [0, 1, 2]
