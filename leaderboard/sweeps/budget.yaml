# Whether WaveLUT still gains from more steps, on the validation scenes.
version: 1
base: [wavelut/uneven-light, tests/uneven-light.yaml]
variants:
  WaveLUT, half the steps: {trainer: {max_steps: 600, val_check_interval: 200}}
  WaveLUT:
  WaveLUT, twice the steps: {trainer: {max_steps: 2400, val_check_interval: 800}}
tests:
  validation: {data.test_on: validation}
