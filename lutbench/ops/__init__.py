"""Differentiable lookups: the compiled operators, and their references in stock torch."""

from lutbench.ops.lookup import apply_curves, apply_lut, backend
from lutbench.ops.reference import apply_curves_torch, apply_lut_torch

__all__ = ["apply_curves", "apply_curves_torch", "apply_lut", "apply_lut_torch", "backend"]
