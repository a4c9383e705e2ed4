"""Interpolators look colours up in a table."""

from lutbench.interpolators.base import Interpolator
from lutbench.interpolators.linear import CompiledInterpolator, TorchInterpolator
from lutbench.registry import built_ins

__all__ = ["CompiledInterpolator", "Interpolator", "TorchInterpolator"]
__getattr__ = built_ins(__name__, "interpolators")
