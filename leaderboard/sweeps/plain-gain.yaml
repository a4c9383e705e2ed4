# The row that also scores each set's input and reference.
version: 1
base: [{model: {class_path: PlainGain, generator: Identity}}, tests/uneven-light.yaml]
variants:
  Plain gain:
tests: {uneven-light: , brackets: tests/brackets.yaml, lol: tests/lol.yaml, night: tests/night.yaml, speed: tests/speed.yaml}
