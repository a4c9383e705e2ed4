"""A generator: frames in, a LUT out."""

import torch
from torch import Tensor, nn

from lutbench.generators import Generator, Prediction, identity_table, mix


class HistogramBases(Generator):
    """Mixes basis 4D LUTs by the clip's brightness histogram, after a curve that spreads out the shadows.

    Args:
        size: Grid points on each of the four axes.
        bases: Number of basis LUTs.
        bins: Bins of the histogram.
    """

    thumbnail = 64
    curves: Tensor

    def __init__(self, size: int = 9, bases: int = 3, bins: int = 16) -> None:
        super().__init__()
        if min(size, bins) < 2 or bases < 1:
            raise ValueError("size and bins must be at least 2, and bases at least 1")
        self.head = nn.Linear(bins, bases)
        nn.init.ones_(self.head.bias)
        self.bases = nn.Parameter(torch.zeros(bases, 3, size, size, size, size))
        self.bases.data[0] = identity_table(size)[:, None]
        self.register_buffer("curves", torch.linspace(0, 1, 256).sqrt().repeat(1, 3, 1))

    def forward(self, frames: Tensor, style: Tensor | None = None) -> Prediction:
        bins = self.head.in_features
        position = frames.mean(1).flatten(1).sqrt() * (bins - 1)
        # Each pixel is shared between its two nearest bins, so the LUT does not jump as the light changes.
        shares = (1 - (position[..., None] - torch.arange(bins, device=frames.device)).abs()).relu()
        weights = self.head(shares.mean(1))
        return Prediction(mix(weights, self.bases), self.curves, bases=self.bases, weights=weights)
