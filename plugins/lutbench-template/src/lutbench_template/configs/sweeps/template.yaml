# What the package's interpolator and loss each change.
version: 1
base: template/demo
variants:
  template:
  quadrilinear: {model.interpolator: CompiledInterpolator}
  no edge loss: {model.losses.edges: null}
seeds: [0]
