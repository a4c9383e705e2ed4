"""Learned lookup tables for video."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lutbench.inference.enhancer import Enhancer
    from lutbench.inference.enhancer.job import enhance
    from lutbench.inference.stylist.job import stylize
    from lutbench.lut.job import apply

__all__ = ["Enhancer", "apply", "enhance", "stylize"]
_HOMES = {
    "apply": "lut.job",
    "Enhancer": "inference.enhancer",
    "enhance": "inference.enhancer",
    "stylize": "inference.stylist",
}


def __getattr__(name: str) -> Any:
    # Most of these need torch, which `lutbench apply` must not wait for.
    if name in __all__:
        return getattr(importlib.import_module(f"lutbench.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'lutbench' has no attribute '{name}'")
