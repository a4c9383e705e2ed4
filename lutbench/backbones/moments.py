"""Style as AdaIN and NLUT measure it: the mean and deviation of each channel at four depths of VGG."""

from collections.abc import Sequence
from typing import Literal

import torch
from torch import Tensor

from lutbench.backbones.vgg import VGG
from lutbench.ops.devices import mixed_precision

TAPS = ("relu1_1", "relu2_1", "relu3_1", "relu4_1")
SMALLEST_SIDE = 8

Weights = Literal["imagenet", "random"]


class StyleTrunk(VGG):
    """VGG's four style taps. With `quick` it runs in bfloat16 where the hardware has it."""

    def __init__(self, depth: int = 16, weights: Weights = "imagenet", quick: bool = True) -> None:
        super().__init__(TAPS, depth, weights)
        self.name, self.quick = f"vgg{depth}-{weights}", quick

    def forward(self, images: Tensor) -> list[Tensor]:
        with mixed_precision(images.device, self.quick):
            return super().forward(images)

    def keys(self, role: str) -> list[str]:
        """Where `Prediction.features` holds the maps of the `source`, the `style` or the `output`."""
        return [f"{self.name}/{role}/{tap}" for tap in TAPS]

    def shared(self, features: dict[str, Tensor], role: str, images: Tensor) -> list[Tensor]:
        """The maps of `images`, computed once for the generator and all the losses of a step."""
        keys = self.keys(role)
        if keys[0] not in features:
            features.update(zip(keys, self(images), strict=True))
        return [features[key] for key in keys]


def moments(maps: Tensor, clips: int | None = None) -> Tensor:
    """`(B * T, C, h, w)` maps as `(B, 2, C)`: mean and deviation over all the frames of each of `clips`."""
    samples = maps.permute(0, 2, 3, 1).reshape(clips or len(maps), -1, maps.shape[1]).float()
    mean = samples.mean(1, keepdim=True)
    # The constant keeps the gradient finite for a channel that never fires.
    return torch.stack([mean[:, 0], ((samples - mean).square().mean(1) + 1e-5).sqrt()], 1)


def style_distance(ours: Sequence[Tensor], theirs: Sequence[Tensor]) -> Tensor:
    """`(B,)` from the moments at each tap: the mean squared error of the means plus that of the deviations."""
    return torch.stack([(a - b).square().mean(2).sum(1) for a, b in zip(ours, theirs, strict=True)]).sum(0)
