"""A small NLUT that reads the grade of a style image from its colours, with no backbone."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lutbench.generators.base import Generator
from lutbench.generators.nlut import CompressedBases
from lutbench.generators.transfer import required
from lutbench.ops.palettes import OPPONENT
from lutbench.ops.tables import Prediction

# A grade shows most at the ends of each range, where pictures agree most about what should be there.
_LOW_RANKS = np.array([0, 0.003, 0.01, 0.03, 0.1, 0.25])
_RANKS = np.concatenate([_LOW_RANKS, [0.5], 1 - _LOW_RANKS[::-1]])
_STATISTICS = 10 * len(_RANKS) + 4 * (len(_RANKS) - 1)
_POOLED_PIXELS = 576
_GREY = 0.01  # a style with less colour than this fades the colour out of its look


class LookLUT(Generator):
    """Predicts the grade that a style image carries, as the weights of compressed bases.

    The style alone gives a first set of weights. The content corrects them through a gate, which training on
    known grades opens only for pictures of one scene.

    Args:
        bases: N, the number of compressed bases.
        own_rank: S, a basis's rank along the axis of the channel that it gives.
        cross_rank: W, its rank over the two other axes.
        size: D, points on each axis of the LUT.
        width: Channels of the splatting block, which works on single pixels.
        hidden: Width of the classifier.
        side: A picture is sampled on a grid of this side. Averaging would hide its blacks and whites.
        dropout: The share of the classifier's inputs that training drops.
    """

    def __init__(
        self,
        bases: int = 48,
        own_rank: int = 8,
        cross_rank: int = 15,
        size: int = 17,
        width: int = 32,
        hidden: int = 192,
        side: int = 48,
        dropout: float = 0.1,
    ) -> None:
        super().__init__()
        if min(bases, own_rank, cross_rank, size - 1, width, hidden) < 1 or side < 24:
            raise ValueError("every size must be at least 1, size at least 2 and side at least 24")
        self.side = side
        self.splat, self.mingle = nn.Linear(3, width), nn.Linear(width, width)
        described = _STATISTICS + 4 * width
        self.dropout = nn.Dropout(dropout)
        self.from_style = _classifier(described, hidden, bases)
        self.from_pair = _classifier(2 * described, hidden // 2, bases + 1)
        self.bases = CompressedBases(bases, own_rank, cross_rank, size, polynomial=True)

    def forward(self, frames: Tensor, style: Tensor | None = None) -> Prediction:
        with torch.autocast(frames.device.type, enabled=False):
            content, style = self._pixels(frames), self._pixels(required(style, self)[:, :, None])
            ours, theirs = self._describe(content, style)
            gap = theirs - ours
            correction = self.from_pair(torch.cat([gap, gap.abs()], 1))
            weights = self.from_style(self.dropout(theirs)) + correction[:, :1].sigmoid() * correction[:, 1:]
            table = self.bases(weights)
            # However dark the style, a dark face keeps its shading.
            floor = 0.72 * self.bases.identity.mean(0) - 0.025
            table = table + (floor - table.mean(1, keepdim=True)).relu()
            colourful = (style - style.mean(1, keepdim=True)).square().mean((1, 2)).sqrt().div(_GREY).clamp(max=1)
            table = table.mean(1, keepdim=True).lerp(table, colourful.view(-1, 1, 1, 1, 1))
        return Prediction(table, weights=weights)

    def _pixels(self, clips: Tensor) -> Tensor:
        """`(B, 3, side * side)` samples of `(B, 3, T, H, W)` clips."""
        return F.interpolate(clips.flatten(2, 3).float(), (self.side, self.side), mode="nearest-exact").flatten(2)

    def _describe(self, content: Tensor, style: Tensor) -> tuple[Tensor, Tensor]:
        """What the classifier sees of each picture, after the splatting block has given both the style's moments."""
        pixels = torch.cat([content, style])
        opponent = OPPONENT.to(pixels) * pixels.new_tensor([[2.5], [8], [8]])
        few = (opponent @ (pixels[..., :: pixels.shape[2] // _POOLED_PIXELS | 1] - 0.45)).mT
        features = self.splat(few).relu()
        mean = features.mean(1, keepdim=True)
        centred = features - mean
        deviation = (centred.square().mean(1, keepdim=True) + 1e-3).sqrt()
        aim_mean, aim_deviation = (one[len(content) :].repeat(2, 1, 1) for one in (mean, deviation))
        mingled = self.mingle(torch.addcmul(aim_mean, centred, aim_deviation / deviation)).relu()
        pooled = [mean[:, 0], deviation[:, 0], mingled.mean(1), mingled.max(1).values]
        ours, theirs = torch.cat([_statistics(pixels), *pooled], 1).chunk(2)
        return ours, theirs


def _classifier(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, hidden), nn.SiLU(), nn.Linear(hidden, hidden), nn.SiLU(), nn.Linear(hidden, outputs)
    )


def _statistics(pixels: Tensor) -> Tensor:
    """Of `(B, 3, N)` pixels: quantiles along ten axes, and the tint and its spread at each level of brightness."""
    rgb = pixels.detach().cpu().numpy()  # NumPy sorts twenty times as fast as torch
    grey, chroma = rgb.mean(1, keepdims=True), OPPONENT[1:].numpy() @ rgb
    diagonals = np.array([[0.7, 0.7], [0.7, -0.7]], np.float32) @ chroma
    power = np.square(chroma)
    axes = [rgb, grey, rgb.max(1, keepdims=True), chroma, diagonals, np.sqrt(power.sum(1, keepdims=True))]
    ranks = (_RANKS * (rgb.shape[2] - 1)).round().astype(int)
    levels, tints = np.split(np.sort(np.concatenate(axes, 1))[..., ranks], [5], 1)
    order = grey[:, 0].argsort()
    by_brightness = np.stack(
        [one.take(its, 1) for one, its in zip(np.concatenate([chroma, power], 1), order, strict=True)]
    )
    tint, square = np.split(np.add.reduceat(by_brightness, ranks[:-1], 2) / np.diff(ranks), 2, 1)
    spread = np.sqrt(np.maximum(square - tint**2, 0))
    levels = levels.clip(0, 1)
    parts = [
        np.log((levels + 0.03) / (1.03 - levels)) / 2,
        *(np.arcsinh(25 * one) / 1.5 for one in (tints, tint, spread)),
    ]
    return torch.from_numpy(np.concatenate([part.reshape(len(rgb), -1) for part in parts], 1)).to(pixels)
