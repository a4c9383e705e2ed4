"""Temporal consistency: compare each output frame with a later one, aligned by the source's optical flow."""

from abc import abstractmethod
from collections import deque
from typing import Any, ClassVar

import torch
from torch import Tensor

from lutbench.backbones.flow import SMALLEST_SIDE, FlowName, flow_estimator, trusted_pixels, warp
from lutbench.errors import LutbenchError
from lutbench.metrics.base import Metric, NotAvailable, Window, to_bytes
from lutbench.metrics.lpips import PerceptualDistance

LEAST_SHARE = 0.1
"""A mask that keeps less of the frame than this, as across a cut, gives no score."""


class WarpedMetric(Metric):
    """The mean of `compare` over pairs of frames `gap` apart, starting at every `every`th frame."""

    higher_is_better = False
    needs = ("source",)
    pooling = "clips"

    def __init__(self, key: str, gap: int, every: int, flow: FlowName) -> None:
        super().__init__()
        if gap < 1 or every < 1:
            raise LutbenchError(f"{key}: gap and every must be at least 1, got {gap} and {every}")
        self.gap, self.every = gap, every
        self.flow = flow_estimator(flow)
        self.key = key if flow == "dis" else f"{key}_{flow}"
        self.definition = f"{flow.upper()} flow" + (f", one pair in {every}" if every > 1 else "")
        self._waiting: deque[tuple[Tensor, Tensor]] = deque()
        self._shares: list[float] = []
        self._frames = 0

    @abstractmethod
    def compare(self, frame: Tensor, aligned: Tensor, mask: Tensor) -> Tensor:
        """The difference between two `(3, H, W)` frames over the pixels of an `(H, W)` mask."""

    def measure(self, window: Window) -> Tensor:
        if min(window.output.shape[2:]) < SMALLEST_SIDE:
            raise NotAvailable(f"optical flow needs frames of at least {SMALLEST_SIDE}x{SMALLEST_SIDE} pixels")
        values = []
        for output, source in zip(window.output, window.get("source"), strict=True):
            # Frames wait as bytes: 35 of them at 1080p would take 1.7 GB as floats.
            now = to_bytes(output), to_bytes(source)
            if self._frames >= self.gap and (self._frames - self.gap) % self.every == 0:
                earlier_output, earlier_source = self._waiting.popleft()
                there, back = self.flow(earlier_source / 255, now[1] / 255)
                mask = trusted_pixels(there, back)
                if window.visible is not None:
                    mask &= window.visible
                self._shares.append(int(mask.sum()) / mask.numel())
                if self._shares[-1] >= LEAST_SHARE:
                    values.append(float(self.compare(earlier_output / 255, warp(output, there), mask)))
            if self._frames % self.every == 0:
                self._waiting.append(now)
            self._frames += 1
        return torch.tensor(values, dtype=torch.float64)

    def finish(self) -> float:
        if not self._shares:
            raise NotAvailable(f"a gap of {self.gap} needs {self.gap + 1} frames; the clip has {self._frames}")
        if (share := self.details()["share_kept"]) < LEAST_SHARE:
            raise NotAvailable(f"the occlusion mask keeps {share:.1%} of the pixels, under {LEAST_SHARE:.0%}")
        return self.total / self.count

    def details(self) -> dict[str, float]:
        if not self._shares:
            return {}
        return {"share_kept": sum(self._shares) / len(self._shares), "pairs": self.count}

    def reset(self) -> None:
        super().reset()
        self._waiting, self._shares, self._frames = deque(), [], 0


class WarpingError(WarpedMetric):
    """The mean squared difference between adjacent frames once aligned, in [0, 1] units (Lai et al., 2018).

    Args:
        every: Score one pair in this many.
        flow: `dis` needs no weights; `raft` downloads them.
    """

    key = "warping_error"
    variants: ClassVar[dict[str, dict[str, Any]]] = {"warping_error_raft": {"flow": "raft"}}

    def __init__(self, every: int = 1, flow: FlowName = "dis") -> None:
        super().__init__("warping_error", 1, every, flow)

    def compare(self, frame: Tensor, aligned: Tensor, mask: Tensor) -> Tensor:
        return (frame - aligned).square_().mean(0)[mask].mean()


class WarpedLPIPS(WarpedMetric):
    """LPIPS between frames `gap` apart once aligned. NLUT reports gaps of 5 and 35.

    Args:
        gap: How many frames apart the two of a pair are.
        every: Score one pair in this many.
        flow: `dis` needs no weights; `raft` downloads them.
    """

    key = "warped_lpips_5"
    variants: ClassVar[dict[str, dict[str, Any]]] = {
        "warped_lpips_35": {"gap": 35},
        "warped_lpips_5_raft": {"flow": "raft"},
        "warped_lpips_35_raft": {"gap": 35, "flow": "raft"},
    }

    def __init__(self, gap: int = 5, every: int = 1, flow: FlowName = "dis") -> None:
        super().__init__(f"warped_lpips_{gap}", gap, every, flow)
        self.definition = f"VGG-16, {self.definition}"
        self.distance = PerceptualDistance()

    def compare(self, frame: Tensor, aligned: Tensor, mask: Tensor) -> Tensor:
        # VGG sees some 100 pixels around, so what the mask rejects is made equal, or it would leak in.
        return self.distance(frame, torch.where(mask, aligned, frame), mask)
