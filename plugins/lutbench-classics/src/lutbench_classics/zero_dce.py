"""Zero-DCE (Guo et al., CVPR 2020): a curve for every pixel, learnt with no reference pictures."""

from dataclasses import replace
from typing import Any, cast

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lutbench.data import Batch
from lutbench.errors import LutbenchError
from lutbench.losses import Loss, Record, as_images
from lutbench.training import LUTModule


class DCENet(nn.Module):
    """Zero-DCE's seven convolutions, which bend each pixel's channels several times. It is a plain network.

    Args:
        width: Channels of the hidden layers.
        iterations: How many times a curve is applied.
    """

    halo = 7
    size_multiple = 1

    def __init__(self, width: int = 32, iterations: int = 8) -> None:
        super().__init__()
        if min(width, iterations) < 1:
            raise ValueError("width and iterations must be at least 1")
        self.down = nn.ModuleList(_convolution(inputs, width) for inputs in (3, width, width, width))
        self.up = nn.ModuleList(_convolution(2 * width, outputs) for outputs in (width, width, 3 * iterations))

    def forward(self, images: Tensor) -> Tensor:
        return bend(images, self.curves(images))

    def curves(self, images: Tensor) -> Tensor:
        """The paper's A for `(N, 3, H, W)` images: `(N, iterations, 3, H, W)` in [-1, 1]."""
        maps = [images.contiguous(memory_format=torch.channels_last)]
        for layer in self.down:
            maps.append(layer(maps[-1]).relu_())
        x = maps.pop()
        for layer in self.up:
            x = layer(torch.cat([maps.pop(), x.relu()], 1))
        return x.float().tanh().unflatten(1, (-1, 3))


def bend(images: Tensor, curves: Tensor) -> Tensor:
    """Apply each quadratic in turn. All of them rise, and keep 0 and 1 where they are."""
    for amount in curves.unbind(1):
        images = torch.addcmul(images, amount, images * (1 - images))
    return images


def _convolution(inputs: int, outputs: int) -> nn.Conv2d:
    layer = nn.Conv2d(inputs, outputs, 3, padding=1)
    nn.init.normal_(layer.weight, std=0.02)
    nn.init.zeros_(cast(Tensor, layer.bias))
    return layer


class ZeroDCE(LUTModule):
    """Trains the denoiser `DCENet`, and shows its curves to the losses as the feature `pixel_curves`."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if not isinstance(getattr(self.network.denoiser, "network", None), DCENet):
            raise ValueError("its denoiser must be DCENet")

    def record(self, batch: Batch) -> Record:
        prediction = self.network.predict(batch.source if batch.thumbnail is None else batch.thumbnail)
        looked_up = self.network.look_up(batch.source, prediction, batch.box)
        images = as_images(looked_up.clamp(0, 1))
        curves = cast(DCENet, self.network.get_submodule("denoiser.network")).curves(images)
        output = bend(images, curves).unflatten(0, (len(looked_up), -1)).transpose(1, 2)
        prediction = replace(prediction, features=prediction.features | {"pixel_curves": curves})
        return Record(batch.source, looked_up, output, prediction, batch.target)


class SpatialConsistency(Loss):
    """Keeps the contrast between neighbouring 4x4 regions as it was in the source."""

    def forward(self, record: Record) -> Tensor:
        output, source = _region_means(record.output, 4), _region_means(record.source, 4)
        changes = (output.diff(dim=axis).abs() - source.diff(dim=axis).abs() for axis in (-2, -1))
        # Each pair of neighbours counts from both sides.
        return 2 * torch.stack([change.square().sum() for change in changes]).sum() / output.numel()


class ExposureControl(Loss):
    """Draws the mean of every 16x16 region to one level.

    Args:
        level: The grey of a well-exposed region, from 0 to 1.
    """

    def __init__(self, weight: float = 1.0, level: float = 0.6) -> None:
        super().__init__(weight)
        if not 0 < level < 1:
            raise ValueError("level must be between 0 and 1")
        self.level = level

    def forward(self, record: Record) -> Tensor:
        return (_region_means(record.output, 16) - self.level).abs().mean()


class ColourConstancy(Loss):
    """The grey world: draws the means of a picture's three channels together."""

    def forward(self, record: Record) -> Tensor:
        means = record.output.mean((-2, -1))
        return (means - means.roll(1, 1)).square().sum(1).mean()


class IlluminationSmoothness(Loss):
    """Keeps the curves of neighbouring pixels alike. It needs the model `ZeroDCE`."""

    def forward(self, record: Record) -> Tensor:
        curves = record.prediction.features.get("pixel_curves")
        if curves is None:
            raise LutbenchError("it needs the feature 'pixel_curves', which the model ZeroDCE gives")
        slopes = curves.diff(dim=-2)[..., :-1].abs() + curves.diff(dim=-1)[..., :-1, :].abs()
        return 3 * slopes.square().mean()


def _region_means(clips: Tensor, side: int) -> Tensor:
    """The grey of each square, `(B, T, h, w)`. Those at the far edges may be smaller."""
    return F.avg_pool2d(clips.mean(1), side, ceil_mode=True)
