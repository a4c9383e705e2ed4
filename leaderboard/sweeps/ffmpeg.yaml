# Each strength is the best of four by SSIM on the video benchmark's validation scenes.
version: 1
base: [{model: {class_path: PlainGain, generator: Identity}, score_input: false}, tests/uneven-light.yaml]
variants:
  Plain gain, hqdn3d: {model: {ffmpeg: hqdn3d, strength: 3}}
  Plain gain, nlmeans: {model: {ffmpeg: nlmeans, strength: 2}}
tests: {uneven-light: , brackets: tests/brackets.yaml, night: tests/night.yaml, speed: tests/speed.yaml}
