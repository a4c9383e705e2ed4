"""Generators predict a LUT from frames. Each built-in has its own module, imported when a config names it."""

from lutbench.generators.base import Generator
from lutbench.ops.tables import Prediction, identity_table, mix
from lutbench.registry import built_ins

__all__ = ["Generator", "Prediction", "identity_table", "mix"]
__getattr__ = built_ins(__name__, "generators")
