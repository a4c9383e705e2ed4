"""NLUT's generator: VGG features, splatting blocks, a classifier and compressed bases."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lutbench.backbones.moments import SMALLEST_SIDE, StyleTrunk, moments
from lutbench.backbones.vgg import Weights
from lutbench.generators.base import Generator
from lutbench.generators.transfer import required
from lutbench.ops.pictures import as_images
from lutbench.ops.tables import Prediction, identity_table, mix

_GRID = 3  # each block's result is pooled to this many cells a side


class NeuralLUT(Generator):
    """Predicts from a content and a style image how to mix many low-rank residual LUTs (Chen et al., 2023).

    The defaults are the paper's sizes. Nothing is normalised over the batch, so one pair is a valid batch.

    Args:
        bases: N, the number of compressed bases.
        own_rank: S, a basis's rank along the axis of the channel that it gives.
        cross_rank: W, its rank over the two other axes.
        size: D, points on each axis of the LUT.
        width: Channels out of each splatting block; the classifier is two and four times as wide.
        kernel: Side of the splatting blocks' convolutions.
        side: Larger pictures are first shrunk to this square.
        pooled_side: Larger VGG maps are pooled to this square before their block; null pools none.
        differences: Also show the classifier how the content's moments differ from the style's. AdaIN removes
            the content's, without which a small network cannot tell how far it has to go.
        vgg: 16 or 19.
        vgg_weights: `shipped` is VGG-16 with no download. `random` serves only to check shapes and speed.
    """

    def __init__(
        self,
        bases: int = 2048,
        own_rank: int = 32,
        cross_rank: int = 32,
        size: int = 33,
        width: int = 256,
        kernel: int = 3,
        side: int = 256,
        pooled_side: int | None = None,
        differences: bool = False,
        vgg: int = 19,
        vgg_weights: Weights = "imagenet",
    ) -> None:
        super().__init__()
        if min(bases, own_rank, cross_rank, width, size - 1, pooled_side or 1) < 1 or side < SMALLEST_SIDE:
            raise ValueError(f"every size must be at least 1, size at least 2 and side at least {SMALLEST_SIDE}")
        if kernel < 1 or kernel % 2 == 0:
            raise ValueError("kernel must be odd")
        self.side, self.pooled_side = side, pooled_side
        self.trunk = StyleTrunk(vgg, vgg_weights)
        self.blocks = nn.ModuleList(SplattingBlock(channels, width, kernel) for channels in self.trunk.channels)
        self.classifier = nn.Sequential(
            nn.Conv2d(4 * width, 2 * width, _GRID),
            nn.Tanh(),
            nn.Conv2d(2 * width, 4 * width, 1),
            nn.Tanh(),
            nn.Conv2d(4 * width, 2 * width, 1),
            nn.Tanh(),
            nn.Conv2d(2 * width, bases, 1),
        )
        self.differences = nn.Linear(8 * width, 2 * width, bias=False) if differences else None
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d | nn.Linear):
                # torch's default would shrink the signal at each of six layers, with no norm to restore it.
                nn.init.kaiming_normal_(layer.weight, nonlinearity="linear")
        self.bases = CompressedBases(bases, own_rank, cross_rank, size)

    def forward(self, frames: Tensor, style: Tensor | None = None) -> Prediction:
        features: dict[str, Tensor] = {}
        content_maps = self._encode(features, "source", as_images(frames))
        style_maps = self._encode(features, "style", required(style, self))
        fused, gaps = zip(*map(lambda block, *maps: block(*maps), self.blocks, content_maps, style_maps), strict=True)
        hidden = self.classifier[0](torch.cat(fused, 1))
        if self.differences is not None:
            hidden = hidden + self.differences(torch.cat(gaps, 1))[..., None, None]
        weights = self.classifier[1:](hidden).flatten(1).float()
        return Prediction(self.bases(weights), weights=weights, features=features)

    def _encode(self, features: dict[str, Tensor], role: str, images: Tensor) -> list[Tensor]:
        if images.shape[-2:] == (self.side, self.side):
            maps = self.trunk.shared(features, role, images)
        else:
            maps = self.trunk(F.interpolate(images, (self.side, self.side), mode="bilinear", antialias=True))
        if self.pooled_side is not None:
            maps = [F.adaptive_avg_pool2d(one, min(self.pooled_side, one.shape[-1])) for one in maps]
        # The authors' VGG was rescaled to activations near 1. timm's reach 100, which would saturate tanh.
        mixed = torch.is_autocast_enabled(images.device.type)
        return [(one if mixed else one.float()).log1p() for one in maps]


class SplattingBlock(nn.Module):
    """Two convolutions that content and style share, then AdaIN."""

    def __init__(self, channels: int, width: int, kernel: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(channels, channels, kernel, padding=kernel // 2, padding_mode="replicate")
        self.conv2 = nn.Conv2d(channels, width, kernel, padding=kernel // 2, padding_mode="replicate")

    def forward(self, content: Tensor, style: Tensor) -> tuple[Tensor, Tensor]:
        """From `(B * T, C, h, w)` and `(B, C, h, w)`: the pooled AdaIN, and the gap in moments, `(B, 2 * width)`."""
        content, style = (self.conv2(maps + self.conv1(maps).tanh_()).tanh_() for maps in (content, style))
        ours, theirs = moments(content, len(style)), moments(style)
        # AdaIN is linear, so it may follow the pooling, where it has nine cells to move.
        pooled = _pool_to_grid(content).unflatten(0, (len(style), -1)).mean(1)
        (our_mean, our_deviation), (mean, deviation) = (one[..., None, None].unbind(1) for one in (ours, theirs))
        return (pooled - our_mean) / our_deviation * deviation + mean, (theirs - ours).flatten(1)


def _pool_to_grid(maps: Tensor) -> Tensor:
    """`adaptive_avg_pool2d` to the grid, as products: its own gradient is not channels-last, which costs a copy."""
    count, channels, height, width = maps.shape
    down, across = (F.adaptive_avg_pool1d(torch.eye(side, device=maps.device), _GRID).T for side in (height, width))
    # Ones are exact in bfloat16.
    sums = (down > 0).to(maps.dtype) @ maps.movedim(1, -1).reshape(count, height, -1)
    rows = sums.view(count, _GRID, width, channels).float() * down.amax(1)[:, None, None]
    return (rows[:, :, None] * across[..., None]).sum(3).movedim(-1, 1)


class CompressedBases(nn.Module):
    """N residual LUTs, each three `(S, W)` cores between two matrices that all of them share.

    With `polynomial` the matrices start as Chebyshev's polynomials, which hold a colour matrix without ripples.
    """

    identity: Tensor

    def __init__(self, count: int, own_rank: int, cross_rank: int, size: int, polynomial: bool = False) -> None:
        super().__init__()
        self.cores = nn.Parameter(torch.zeros(count, 3, own_rank, cross_rank))
        # Both matrices start as the smoothest cosines, fainter as they get finer. Started as noise, they
        # need a very long training before their LUTs are free of spots.
        orders = torch.arange(max(own_rank, cross_rank))
        angles = torch.linspace(1, -1, size).acos() if polynomial else torch.linspace(0, torch.pi, size)
        waves = torch.cos(orders[:, None] * angles) / (1 + orders[:, None])
        pairs = torch.cartesian_prod(orders, orders)
        first, second = pairs[pairs.sum(1).argsort(stable=True)[:cross_rank]].T
        self.own_axis = nn.Parameter(waves[:own_rank].T.contiguous())
        self.cross_axes = nn.Parameter((waves[first, :, None] * waves[second, None]).flatten(1))
        self.register_buffer("identity", identity_table(size), persistent=False)

    def forward(self, weights: Tensor) -> Tensor:
        """`(B, N)` weights to `(B, 3, D, D, D)` tables. The cores are mixed first, so only B are ever expanded."""
        with torch.autocast(weights.device.type, enabled=False):
            cores = mix(weights, self.cores) / len(self.cores) ** 0.5
            red, green, blue = (self.own_axis @ cores @ self.cross_axes).view(-1, *self.identity.shape).unbind(1)
        # Each channel's own input is its first axis: (r, b, g), (g, b, r) and (b, g, r).
        return self.identity + torch.stack([red.permute(0, 2, 3, 1), green.transpose(1, 2), blue], 1)
