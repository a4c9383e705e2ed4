"""Run several metrics over a clip, and pool clips. `lutbench score`, validation and testing all use this."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import torch

from lutbench.errors import LutbenchError
from lutbench.metrics.base import Metric, Score, Window, size_of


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
        frames, size = 0, ""
        for window in windows:
            window.check(name)
            size = size or size_of(window.output)
            if size_of(window.output) != size:
                raise LutbenchError(f"{name}: frames change size from {size} to {size_of(window.output)}")
            # Leaving such a clip out of the mean would reward a network for diverging on it.
            if not window.is_finite:
                raise LutbenchError(f"{name}: the output holds NaN or infinite values")
            frames += len(window.output)
            device = window.output.device
            for metric in self.metrics:
                (metric if metric.device == device else metric.to(device)).add(window)
        if frames == 0:
            raise LutbenchError(f"{name} has no frames")
        return ClipScores(name, frames, {metric.key: metric.clip_score() for metric in self.metrics})


def summarise(clips: Sequence[ClipScores]) -> dict[str, float | None]:
    """Each metric over the clips that have a value for it, pooled as the metric declares."""
    overall = {}
    for key in dict.fromkeys(key for clip in clips for key in clip.scores):
        scores = [clip.scores[key] for clip in clips if key in clip.scores]
        known = [(score.value, score.weight) for score in scores if score.value is not None]
        total = math.fsum(value * weight for value, weight in known)
        overall[key] = total / sum(weight for _, weight in known) if known else None
    return overall
