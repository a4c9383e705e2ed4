"""Priors give a 4D LUT its fourth coordinate."""

from lutbench.priors.base import Fusion, Prior
from lutbench.registry import built_ins

__all__ = ["Fusion", "Prior"]
__getattr__ = built_ins(__name__, "priors", "fusions")
