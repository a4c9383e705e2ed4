"""How steadily the output's brightness follows the reference's. Luma is BT.709, in levels of 0 to 255."""

from abc import abstractmethod

import torch
from torch import Tensor

from lutbench.metrics.base import Metric, Window
from lutbench.ops.pictures import luma


class _StepMetric(Metric):
    """The mean square, over steps between frames, of the output's `change` minus the reference's."""

    higher_is_better = False
    needs = ("reference",)
    pooling = "clips"
    definition = "BT.709 luma, 0 to 255"
    _why_empty = "needs at least 2 frames"
    _last: Tensor | None = None

    @abstractmethod
    def change(self, steps: Tensor) -> Tensor:
        """Reduce the last axis, the pixels, of the differences between successive luma frames."""

    def measure(self, window: Window) -> Tensor:
        lumas = torch.stack([luma(window.output), luma(window.get("reference"))])[:, :, 0].mul_(255)
        ours, theirs = self.change(window.pixels(lumas.diff(dim=1, prepend=self._last))).double()
        self._last = lumas[:, -1:].clone()
        return (ours - theirs).square()

    def reset(self) -> None:
        super().reset()
        self._last = None


class Flicker(_StepMetric):
    """The RMS change, from frame to frame, of the output's mean luma minus the reference's."""

    key = "flicker"

    def change(self, steps: Tensor) -> Tensor:
        return steps.mean(2)

    def finish(self) -> float:
        return super().finish() ** 0.5


class MABD(_StepMetric):
    """The squared error of the mean absolute brightness difference (Jiang and Zheng, 2019).

    For comparison with papers only: it mostly measures motion, and added flicker can improve it.
    """

    key = "mabd"

    def change(self, steps: Tensor) -> Tensor:
        return steps.abs().mean(2)
