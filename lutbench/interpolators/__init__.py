"""Interpolators look colours up in a table."""

from lutbench.interpolators.base import Interpolator
from lutbench.interpolators.linear import CompiledInterpolator, TorchInterpolator

__all__ = ["CompiledInterpolator", "Interpolator", "TorchInterpolator"]
