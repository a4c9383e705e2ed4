"""Run several metrics over a clip, and pool clips. `lutbench score`, validation and testing all use this."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import torch

from lutbench.errors import LutbenchError
from lutbench.metrics.base import Metric, NotAvailable, Window


@dataclass(frozen=True)
class Score:
    """One metric on one clip: a value and its weight in the overall mean, or None and the reason."""

    value: float | None
    weight: float = 0
    reason: str | None = None
    details: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class ClipScores:
    """Every metric on one clip, by key. A still image is a clip of one frame."""

    name: str
    frames: int
    scores: dict[str, Score]


class Scorer:
    """Scores one clip at a time, holding no more frames than its metrics' longest gap."""

    def __init__(self, metrics: Iterable[Metric]) -> None:
        self.metrics = list(metrics)
        for key, uses in Counter(metric.key for metric in self.metrics).items():
            if uses > 1:
                raise LutbenchError(f"the metric '{key}' is listed {uses} times")

    @torch.no_grad()
    def score(self, name: str, windows: Iterable[Window]) -> ClipScores:
        """Score the clip whose frames `windows` yields in order, each frame once."""
        for metric in self.metrics:
            metric.reset()
        frames = 0
        size = None
        reasons: dict[str, str] = {}
        for window in windows:
            size = size or window.output.shape[2:]
            _check(name, window, size)
            frames += len(window.output)
            device = window.output.device
            # Only this block: the generator above may be running a network in mixed precision.
            with torch.autocast(device.type, enabled=False):
                for metric in self.metrics:
                    if metric.key in reasons:
                        continue
                    try:
                        (metric if metric.device == device else metric.to(device)).update(window)
                    except NotAvailable as reason:
                        reasons[metric.key] = str(reason)
        if frames == 0:
            raise LutbenchError(f"{name} has no frames")
        scores = {metric.key: _finish(metric, reasons.get(metric.key)) for metric in self.metrics}
        return ClipScores(name, frames, scores)


def summarise(clips: Sequence[ClipScores]) -> dict[str, float | None]:
    """Each metric over the clips that have a value for it, pooled as the metric declares."""
    overall = {}
    for key in dict.fromkeys(key for clip in clips for key in clip.scores):
        scores = [clip.scores[key] for clip in clips if key in clip.scores]
        known = [(score.value, score.weight) for score in scores if score.value is not None]
        total = math.fsum(value * weight for value, weight in known)
        overall[key] = total / sum(weight for _, weight in known) if known else None
    return overall


def _finish(metric: Metric, reason: str | None) -> Score:
    if reason is not None:
        return Score(None, reason=reason)
    try:
        value = float(metric.compute())
    except NotAvailable as why:
        return Score(None, reason=str(why), details=metric.details())
    if not math.isfinite(value):
        return Score(None, reason=f"came out as {value}")
    weight = max(int(metric.count), 1) if metric.pooling == "frames" else 1
    return Score(value, weight, details=metric.details())


def _check(name: str, window: Window, size: Sequence[int]) -> None:
    output = window.output
    if output.ndim != 4 or output.shape[1] != 3 or not output.is_floating_point():
        raise LutbenchError(f"{name}: expected (T, 3, H, W) floats, got {tuple(output.shape)} {output.dtype}")
    if output.shape[2:] != size:
        raise LutbenchError(f"{name}: frames change size from {_size(size)} to {_size(output.shape)}")
    # Leaving such a clip out of the mean would reward a network for diverging on it.
    if not output.sum(dtype=torch.float32).isfinite():
        raise LutbenchError(f"{name}: the output holds NaN or infinite values")
    for role in ("reference", "source"):
        other = getattr(window, role)
        if other is None:
            continue
        if len(other) != len(output):
            raise LutbenchError(f"{name}: the output has {len(output)} frames, the {role} {len(other)}")
        if other.shape != output.shape:
            raise LutbenchError(f"{name}: the output is {_size(size)}, the {role} {_size(other.shape)}")


def _size(shape: Sequence[int]) -> str:
    return f"{shape[-1]}x{shape[-2]}"
