"""Metrics: the base class, the scorer that runs them, and the built-ins."""

from lutbench.metrics.base import Metric, NotAvailable, Window
from lutbench.metrics.fidelity import PSNR, SSIM
from lutbench.metrics.scorer import ClipScores, Score, Scorer, summarise

__all__ = ["PSNR", "SSIM", "ClipScores", "Metric", "NotAvailable", "Score", "Scorer", "Window", "summarise"]
