"""A low-light network over a whole video."""

from lutbench.inference.enhancer.enhancer import Enhancer
from lutbench.inference.enhancer.job import enhance

__all__ = ["Enhancer", "enhance"]
