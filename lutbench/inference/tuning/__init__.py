"""Test-time training, a kind of plugin."""

from lutbench.inference.tuning.base import Tuner
from lutbench.registry import built_ins

__all__ = ["Tuner"]
__getattr__ = built_ins(__name__, "tuners")
