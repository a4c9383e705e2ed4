"""Denoisers clean the frames that come out of the lookup."""

from lutbench.denoisers.base import Denoiser

__all__ = ["Denoiser"]
