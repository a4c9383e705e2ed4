"""Style as AdaIN and NLUT measure it: the mean and deviation of each channel at four depths of VGG."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from lutbench.backbones.vgg import VGG, Weights
from lutbench.ops.devices import mixed_precision

TAPS = ("relu1_1", "relu2_1", "relu3_1", "relu4_1")
SMALLEST_SIDE = 8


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
    return _Moments.apply(maps.permute(0, 2, 3, 1).reshape(clips or len(maps), -1, maps.shape[1]))


class _Moments(torch.autograd.Function):
    """Of `(B, N, C)` samples. Autograd would make a dozen float32 copies of the largest maps in the network."""

    @staticmethod
    def forward(ctx: Any, samples: Tensor) -> Tensor:
        pieces, count = _pieces(samples), samples.shape[1]
        mean = torch.stack([piece.float().sum(1, keepdim=True) for piece in pieces]).sum(0) / count
        power = torch.stack([(piece - mean).square_().sum(1, keepdim=True) for piece in pieces]).sum(0) / count
        # The constant keeps the gradient finite for a channel that never fires.
        result = torch.cat([mean, (power + 1e-5).sqrt()], 1)
        ctx.save_for_backward(samples, result)
        return result

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, upstream: Tensor) -> Tensor:
        samples, result = ctx.saved_tensors
        (mean, deviation), (of_mean, of_deviation) = result.split(1, 1), (upstream / samples.shape[1]).split(1, 1)
        slope, gradient = of_deviation / deviation, torch.empty_like(samples)
        for piece, out in zip(_pieces(samples), _pieces(gradient), strict=True):
            torch.addcmul(of_mean - slope * mean, piece, slope, out=out)
        return gradient


def _pieces(samples: Tensor) -> Sequence[Tensor]:
    """Runs of samples that fit a processor's cache."""
    return samples.split(max(1, 2**19 // samples[:, 0].numel()), 1) if samples.is_cpu else [samples]


def style_distance(ours: Sequence[Tensor], theirs: Sequence[Tensor]) -> Tensor:
    """`(B,)` from the moments at each tap: the mean squared error of the means plus that of the deviations."""
    return torch.stack([(a - b).square().mean(2).sum(1) for a, b in zip(ours, theirs, strict=True)]).sum(0)
