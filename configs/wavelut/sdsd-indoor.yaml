# WaveLUT on SDSD's indoor half alone, as FastLLVE trains it. Give the folder as --data.root.
version: 1
base: wavelut/sdsd
data:
  init_args: {subset: indoor}
