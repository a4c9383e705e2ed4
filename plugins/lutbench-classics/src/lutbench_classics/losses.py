"""CLUT-Net's two loss terms."""

import torch.nn.functional as F
from torch import Tensor

from lutbench.losses import Loss, Record


class L1(Loss):
    """The mean absolute difference between the output and the target."""

    def forward(self, record: Record) -> Tensor:
        return F.l1_loss(record.output, record.get("target"))


class ColourCosine(Loss):
    """One minus the cosine between each pixel's RGB vector and its target's: blind to brightness.

    Args:
        floor: A fourth component that both vectors get. Black has no direction, and without this the
            gradient near it has no bound.
    """

    def __init__(self, weight: float = 1.0, floor: float = 1 / 255) -> None:
        super().__init__(weight)
        if floor <= 0:
            raise ValueError("floor must be above 0")
        self.floor = floor

    def forward(self, record: Record) -> Tensor:
        output, target = record.output, record.get("target")
        lengths = (self._dot(output, output) * self._dot(target, target)).sqrt()
        return 1 - (self._dot(output, target) / lengths).mean()

    def _dot(self, first: Tensor, second: Tensor) -> Tensor:
        return (first * second).sum(1) + self.floor**2
