"""Denoisers clean the frames that come out of the lookup."""

from lutbench.denoisers.base import Denoiser
from lutbench.registry import built_ins

__all__ = ["Denoiser"]
__getattr__ = built_ins(__name__, "denoisers")
