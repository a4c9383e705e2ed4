"""Losses between the output and its target, pixel by pixel."""

import torch.nn.functional as F
from torch import Tensor

from lutbench.losses.base import Loss, Record, as_images


class Charbonnier(Loss):
    """WaveLUT's content loss: Charbonnier distance to the target, plus a share of 1 - SSIM.

    Args:
        weight: Multiplies this term in the total.
        ssim: Weight of 1 - SSIM.
        lookup: Weight of the same distance taken straight after the lookup, which keeps the LUT itself right.
        epsilon: Differences well under this count quadratically.
    """

    def __init__(self, weight: float = 1.0, ssim: float = 0.1, lookup: float = 1.0, epsilon: float = 1e-6) -> None:
        super().__init__(weight)
        self.ssim, self.lookup, self.epsilon = ssim, lookup, epsilon

    def forward(self, record: Record) -> Tensor:
        target = record.get("target")
        loss = self._distance(record.output, target)
        if self.lookup:
            loss = loss + self.lookup * self._distance(record.looked_up, target)
        if self.ssim:
            loss = loss + self.ssim * (1 - _ssim(as_images(record.output), as_images(target)))
        return loss

    def _distance(self, frames: Tensor, target: Tensor) -> Tensor:
        return ((frames - target).square() + self.epsilon**2).sqrt().mean()


class MSE(Loss):
    """The mean squared difference between the output and the target."""

    def forward(self, record: Record) -> Tensor:
        return F.mse_loss(record.output, record.get("target"))


def _ssim(images: Tensor, targets: Tensor) -> Tensor:
    from kornia.metrics import ssim

    side = min(images.shape[-2:])
    return ssim(images, targets, window_size=min(11, side - 1 + side % 2), padding="valid").mean()
