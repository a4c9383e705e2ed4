"""Priors give a 4D LUT its fourth coordinate."""

from lutbench.priors.base import Fusion, Prior

__all__ = ["Fusion", "Prior"]
