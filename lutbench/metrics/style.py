"""NLUT's two losses as metrics, in float32 and at one size so that any two results compare, and the error on a face."""

import zlib
from collections import OrderedDict
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from lutbench.backbones.moments import StyleTrunk, moments, style_distance
from lutbench.backbones.vgg import Weights
from lutbench.metrics.base import Metric, Window
from lutbench.metrics.fidelity import CIEDE2000

_REMEMBERED = 4


class _Features(NamedTuple):
    moments: list[Tensor]
    deepest: Tensor


# Both metrics, on the output and on the unchanged input, ask for the same three pictures.
_recent: OrderedDict[tuple[str, torch.device, int], _Features] = OrderedDict()


class _VGGMetric(Metric):
    """A score from VGG's features (downloaded on first use).

    Args:
        side: Pictures are first resized to this square.
        vgg: 16 or 19.
        vgg_weights: `random` needs no download, and its scores mean nothing.
    """

    higher_is_better = False

    def __init__(self, side: int = 256, vgg: int = 16, vgg_weights: Weights = "imagenet") -> None:
        super().__init__()
        self.side, self.trunk = side, StyleTrunk(vgg, vgg_weights, quick=False)
        self.definition = f"{'random ' if vgg_weights == 'random' else ''}VGG-{vgg} at {side}x{side}"

    def features(self, picture: Tensor) -> _Features:
        square = functional.interpolate(picture[None], (self.side, self.side), mode="bilinear", antialias=True)
        key = self.definition, square.device, zlib.crc32(square.contiguous().cpu().numpy().data)
        if key not in _recent:
            maps = self.trunk(square)
            _recent[key] = _Features([moments(one) for one in maps], maps[-1])
        _recent.move_to_end(key)
        if len(_recent) > _REMEMBERED:
            _recent.popitem(last=False)
        return _recent[key]


class StyleLoss(_VGGMetric):
    """How far the means and deviations of VGG's channels are from the style image's."""

    key = "style_loss"
    needs = ("style",)

    def measure(self, window: Window) -> Tensor:
        style = self.features(window.get("style")).moments
        return torch.cat([style_distance(self.features(frame).moments, style) for frame in window.output])


class ContentLoss(_VGGMetric):
    """The mean squared difference from the input at VGG's relu4_1."""

    key = "content_loss"
    needs = ("source",)

    def measure(self, window: Window) -> Tensor:
        pairs = zip(map(self.features, window.output), map(self.features, window.get("source")), strict=True)
        return torch.stack([functional.mse_loss(ours.deepest, theirs.deepest) for ours, theirs in pairs])


class FaceCIEDE2000(CIEDE2000):
    """The mean colour difference over the middle of a centred head-and-shoulders portrait, which is skin."""

    key = "face_ciede2000"
    definition = "8-bit sRGB, D65, rows 110 to 170 and columns 100 to 156 of 256"

    def measure(self, window: Window) -> Tensor:
        height, width = window.output.shape[2:]
        rows, columns = (
            slice(110 * height // 256, -(-170 * height // 256)),
            slice(100 * width // 256, -(-156 * width // 256)),
        )
        return super().measure(window.converted(lambda frames: frames[..., rows, columns]))
