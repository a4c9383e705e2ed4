"""Losses that compare the output with a style image, and with what it showed before."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from lutbench.backbones.moments import StyleTrunk, moments, style_distance
from lutbench.backbones.vgg import Weights
from lutbench.losses.base import Loss, Record
from lutbench.ops.palettes import OPPONENT
from lutbench.ops.pictures import as_images


class _VGGLoss(Loss):
    """A loss on VGG's features, which all such losses of a step compute once between them.

    Args:
        weight: Multiplies this term in the total.
        vgg: 16 or 19.
        vgg_weights: `shipped` is VGG-16 with no download. `random` serves only to check shapes and speed.
    """

    def __init__(self, weight: float = 1.0, vgg: int = 16, vgg_weights: Weights = "imagenet") -> None:
        super().__init__(weight)
        self.trunk = StyleTrunk(vgg, vgg_weights)

    def maps(self, record: Record, role: str) -> list[Tensor]:
        """The four maps of the record's `source`, `output` or `style`."""
        pictures = record.get(role)
        return self.trunk.shared(record.prediction.features, role, pictures if role == "style" else as_images(pictures))


class Content(_VGGLoss):
    """The mean squared difference between output and input at VGG's relu4_1."""

    def forward(self, record: Record) -> Tensor:
        return F.mse_loss(self.maps(record, "output")[-1].float(), self.maps(record, "source")[-1].float())

    def prepare(self, large: Record, small: Record) -> dict[str, Tensor]:
        """For a tuner: the source's maps, which no step changes."""
        return dict(zip(self.trunk.keys("source"), self.maps(small, "source"), strict=True))


class Style(_VGGLoss):
    """How far the means and deviations of VGG's channels are from the style's. A clip's frames count as one.

    Args:
        least_texture: At test time, stop chasing the style if the content has only this share of its texture,
            and ease off from half as much again. A LUT can fake texture only with garish contrast.
    """

    def __init__(self, *, least_texture: float = 0.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.least_texture = least_texture

    def forward(self, record: Record) -> Tensor:
        ours = [moments(maps, len(record.output)) for maps in self.maps(record, "output")]
        given = [record.prediction.features.get(key) for key in self.trunk.keys("aim")]
        aims = [aim for aim in given if aim is not None] or [moments(maps) for maps in self.maps(record, "style")]
        return style_distance(ours, aims).mean()

    def prepare(self, large: Record, small: Record) -> dict[str, Tensor]:
        """For a tuner: aims under which this loss, on the `small` copies, stands for that on the `large`.

        Shrinking a picture changes its moments, but changes them alike before and after a LUT. So each small
        moment aims at the change that the large one needs, in proportion.
        """
        pictures = self.maps(large, "output"), self.maps(small, "output"), self.maps(large, "style")
        taps = [[moments(one, 1) for one in maps] for maps in zip(*pictures, strict=True)]
        texture = float(taps[-1][0].norm() / taps[-1][2].norm())
        effort = min(max(2 * (texture / self.least_texture - 1), 0), 1) if self.least_texture else 1
        aims = {}
        for key, (have, proxy, want) in zip(self.trunk.keys("aim"), taps, strict=True):
            faint = 0.2 * (have + proxy).mean(2, keepdim=True)
            aims[key] = proxy + effort * (want - have) * (proxy + faint) / (have + faint)
        return aims


class Palette(Loss):
    """How far the output's colours are from the style's: a sliced Wasserstein distance, with no network.

    It grows only linearly with a large gap, so an object that one picture lacks cannot drag the rest along.

    Args:
        weight: Multiplies this term in the total.
        chroma: How much more a difference in hue or saturation counts than one in brightness.
    """

    directions: Tensor

    def __init__(self, weight: float = 1.0, chroma: float = 2.0) -> None:
        super().__init__(weight)
        steps = torch.cartesian_prod(*[torch.tensor([-1.0, 0, 1])] * 3)[14:]  # the 13 axes of a cube's symmetry
        scales = torch.tensor([[1], [chroma], [chroma]]) / 3**0.5
        self.register_buffer("directions", F.normalize(steps) @ (scales * OPPONENT), persistent=False)

    def forward(self, record: Record) -> Tensor:
        ours, theirs = (self._quantiles(pictures) for pictures in (record.output, record.get("style")))
        return ((ours - theirs).square() + 0.02**2).sqrt().mean() - 0.02

    def _quantiles(self, pictures: Tensor) -> Tensor:
        pixels = pictures.flatten(2)
        stride = pixels.shape[2] // 2048 | 1
        ordered = (self.directions @ pixels[..., ::stride]).sort().values
        return F.adaptive_avg_pool1d(ordered, 64)
