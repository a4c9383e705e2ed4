"""Test-time training, a kind of plugin."""

from lutbench.inference.tuning.base import Tuner

__all__ = ["Tuner"]
