"""Metrics: the base class, the scorer that runs them, and the built-ins."""

from lutbench.metrics.base import Metric, NotAvailable, Score, Window
from lutbench.metrics.brightness import MABD, Flicker
from lutbench.metrics.brisque import BRISQUE
from lutbench.metrics.fidelity import CIEDE2000, PSNR, SSIM
from lutbench.metrics.lpips import LPIPS
from lutbench.metrics.niqe import NIQE, FittedNIQE
from lutbench.metrics.report import format_scores
from lutbench.metrics.scorer import ClipScores, Scorer, summarise
from lutbench.metrics.torch_metric import TorchMetric
from lutbench.metrics.warped import WarpedLPIPS, WarpingError

__all__ = [
    "BRISQUE",
    "CIEDE2000",
    "LPIPS",
    "MABD",
    "NIQE",
    "PSNR",
    "SSIM",
    "ClipScores",
    "FittedNIQE",
    "Flicker",
    "Metric",
    "NotAvailable",
    "Score",
    "Scorer",
    "TorchMetric",
    "WarpedLPIPS",
    "WarpingError",
    "Window",
    "format_scores",
    "summarise",
]
