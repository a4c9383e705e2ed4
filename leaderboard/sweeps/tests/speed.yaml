# 14 frames of 1080p, in memory.
version: 1
base: uneven-light.yaml
score_input: false
model: {test_metrics: [PSNR]}
data: {test: [daylight/car-shadow], test_takes: 1, frames: 14, size: [1080, 1920]}
