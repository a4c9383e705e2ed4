"""Losses between the output and its target, pixel by pixel."""

import torch.nn.functional as F
from torch import Tensor

from lutbench.losses.base import Loss, Record
from lutbench.ops.pictures import as_images
from lutbench.ops.similarity import gaussian_mean, ssim_map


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
            ours, theirs = as_images(record.output), as_images(target)
            loss = loss + self.ssim * (1 - ssim_map(ours + theirs, ours - theirs, gaussian_mean).mean())
        return loss

    def _distance(self, frames: Tensor, target: Tensor) -> Tensor:
        return ((frames - target).square() + self.epsilon**2).sqrt().mean()


class MSE(Loss):
    """The mean squared difference between the output and the target."""

    def forward(self, record: Record) -> Tensor:
        return F.mse_loss(record.output, record.get("target"))


class LogMSE(Loss):
    """The logarithm of each example's mean squared error, which is what a mean PSNR rewards.

    Args:
        weight: Multiplies this term in the total.
        floor: Added to each error, so that a nearly perfect example does not take over.
        rescale: First scale each output to its target's mean, so that a wrong guess at exposure hides nothing else.
    """

    def __init__(self, weight: float = 1.0, floor: float = 1e-3, rescale: bool = False) -> None:
        super().__init__(weight)
        self.floor, self.rescale = floor, rescale

    def forward(self, record: Record) -> Tensor:
        output, target = record.output.flatten(1), record.get("target").flatten(1)
        if self.rescale:
            output = output * (target.mean(1, True) + 1e-3) / (output.mean(1, True) + 1e-3)
        return ((output - target).square().mean(1) / self.floor).log1p().mean()


class BlockSSIM(Loss):
    """1 - SSIM over square blocks that do not overlap: over random crops, like SSIM at a tenth of the cost.

    Args:
        weight: Multiplies this term in the total.
        block: Side of a block. 5 has about the spread of SSIM's usual Gaussian.
    """

    def __init__(self, weight: float = 1.0, block: int = 5) -> None:
        super().__init__(weight)
        self.block = block

    def forward(self, record: Record) -> Tensor:
        ours, theirs = as_images(record.output), as_images(record.get("target"))
        return 1 - ssim_map(ours + theirs, ours - theirs, lambda x: F.avg_pool2d(x, self.block, ceil_mode=True)).mean()
