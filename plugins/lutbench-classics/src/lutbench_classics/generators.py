"""Four ways from an image's code to a 3D LUT."""

from dataclasses import replace

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lutbench.generators import Prediction, identity_table, mix
from lutbench_classics.backbone import CodeGenerator


class _MixedBases(CodeGenerator):
    """Basis LUTs, the first starting as the identity and the rest as zero, mixed by one linear layer.

    Args:
        size: Grid points on each axis.
        bases: Number of basis LUTs.
    """

    def __init__(self, size: int, bases: int, width: int, thumbnail: int, pooled: int | None) -> None:
        super().__init__(width, thumbnail, pooled)
        _require(size, bases)
        self.head = nn.Linear(self.code_length, bases)
        nn.init.ones_(self.head.bias)
        self.bases = nn.Parameter(torch.zeros(bases, 3, size, size, size))
        self.bases.data[0] = identity_table(size)

    def decode(self, code: Tensor) -> Prediction:
        weights = self.head(code)
        return Prediction(mix(weights, self.bases), bases=self.bases, weights=weights)


class Adaptive3DLUT(_MixedBases):
    """The image-adaptive 3D LUT (Zeng et al., TPAMI 2020): a small network mixes a few basis LUTs."""

    def __init__(self, size: int = 33, bases: int = 3, width: int = 16, thumbnail: int = 256) -> None:
        super().__init__(size, bases, width, thumbnail, pooled=None)


class AdaInt(_MixedBases):
    """AdaInt (Yang et al., CVPR 2022): mixed bases on a grid whose spacing is predicted for each image."""

    def __init__(self, size: int = 33, bases: int = 3, width: int = 16, thumbnail: int = 256) -> None:
        super().__init__(size, bases, width, thumbnail, pooled=2)
        self.intervals = nn.Linear(self.code_length, 3 * (size - 1))
        nn.init.zeros_(self.intervals.weight)
        nn.init.ones_(self.intervals.bias)

    def decode(self, code: Tensor) -> Prediction:
        spans = self.intervals(code).unflatten(1, (3, -1)).softmax(-1)
        return replace(super().decode(code), vertices=F.pad(spans.cumsum(-1), (1, 0)))


class SepLUT(_MixedBases):
    """SepLUT (Yang et al., ECCV 2022): a predicted curve for each channel, then a small 3D LUT.

    Args:
        curve_size: Points on each curve.
    """

    def __init__(
        self, size: int = 17, curve_size: int = 17, bases: int = 3, width: int = 8, thumbnail: int = 256
    ) -> None:
        super().__init__(size, bases, width, thumbnail, pooled=2)
        _require(curve_size)
        self.curves = nn.Linear(self.code_length, 3 * curve_size)

    def decode(self, code: Tensor) -> Prediction:
        return replace(super().decode(code), curves=self.curves(code).unflatten(1, (3, -1)).sigmoid())


class CLUT(CodeGenerator):
    """CLUT-Net (Zhang et al., ACM MM 2022): many residual bases, each stored as a small core.

    The bases are never expanded, so a regulariser takes `of: table`.

    Args:
        size: Grid points on each axis.
        bases: Number of basis LUTs.
        own_rank: A core's length along its channel's own input (the paper's S).
        other_rank: A core's length over the other two inputs (the paper's W).
    """

    identity: Tensor
    mean: Tensor
    deviation: Tensor

    def __init__(
        self,
        size: int = 33,
        bases: int = 20,
        own_rank: int = 5,
        other_rank: int = 20,
        width: int = 16,
        thumbnail: int = 256,
    ) -> None:
        super().__init__(width, thumbnail, pooled=1)
        _require(size, bases, own_rank, other_rank)
        self.head = nn.Sequential(
            nn.Linear(self.code_length, 128), nn.Hardswish(), nn.Dropout(0.2), nn.Linear(128, bases)
        )
        self.cores = nn.Parameter(torch.zeros(bases, 3, own_rank, other_rank))
        self.own_axis = nn.Parameter(torch.empty(size, own_rank).uniform_(-0.1, 0.1))
        self.other_axes = nn.Parameter(torch.empty(other_rank, size**2).uniform_(-0.1, 0.1))
        self.register_buffer("identity", identity_table(size), persistent=False)
        self.register_buffer("mean", torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1, 1), persistent=False)
        self.register_buffer("deviation", torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1, 1), persistent=False)

    def forward(self, frames: Tensor, style: Tensor | None = None) -> Prediction:
        return super().forward((frames - self.mean) / self.deviation)

    def decode(self, code: Tensor) -> Prediction:
        weights = self.head(code)
        # Expanding is linear, so mixing the cores first gives the same LUT for a twentieth of the work.
        cubes = self.own_axis @ mix(weights, self.cores) @ self.other_axes
        red, green, blue = cubes.unflatten(-1, (len(self.own_axis), -1)).unbind(1)
        # Each cube's first axis is its own channel's input; the other two keep the order b, g, r.
        offsets = torch.stack([red.movedim(1, 3), green.movedim(1, 2), blue], 1)
        return Prediction(self.identity + offsets, weights=weights)


def _require(points: int, *counts: int) -> None:
    if points < 2 or any(count < 1 for count in counts):
        raise ValueError("sizes must be at least 2, and bases and ranks at least 1")
