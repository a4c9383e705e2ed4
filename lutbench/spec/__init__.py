"""Specs: the plain data that names a plugin and its arguments, in configs and in checkpoints."""

from lutbench.spec.building import Spec, build, describe, plugins_in, resolve
from lutbench.spec.merging import merge

__all__ = ["Spec", "build", "describe", "merge", "plugins_in", "resolve"]
