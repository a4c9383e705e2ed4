"""NLUT's two losses as metrics, in float32 and at one size, so that any two results compare."""

import zlib
from collections import OrderedDict
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from lutbench.backbones.moments import StyleTrunk, Weights, moments, style_distance
from lutbench.metrics.base import Metric, Window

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
