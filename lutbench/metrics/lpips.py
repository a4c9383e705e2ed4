"""LPIPS (Zhang et al., 2018) on VGG-16: the linear heads that torchmetrics ships, on the ImageNet trunk."""

from importlib import resources

import torch
from torch import Tensor, nn
from torch.nn import functional

from lutbench.backbones.vgg import VGG
from lutbench.metrics.base import Metric, NotAvailable, Window

_TAPS = ("relu1_2", "relu2_2", "relu3_3", "relu4_3", "relu5_3")
_SMALLEST_SIDE = 16


class PerceptualDistance(nn.Module):
    """The distance between two `(3, H, W)` images in [0, 1], over all pixels or those of an `(H, W)` mask."""

    def __init__(self) -> None:
        super().__init__()
        self.trunk = VGG(_TAPS)
        with (resources.files("torchmetrics") / "functional/image/lpips_models/vgg.pth").open("rb") as file:
            heads = torch.load(file, map_location="cpu", weights_only=True)
        for index, tap in enumerate(_TAPS):
            self.register_buffer(tap, heads[f"lin{index}.model.1.weight"].flatten(), persistent=False)

    def forward(self, first: Tensor, second: Tensor, mask: Tensor | None = None) -> Tensor:
        if min(first.shape[1:]) < _SMALLEST_SIDE:
            raise NotAvailable(f"needs frames of at least {_SMALLEST_SIDE}x{_SMALLEST_SIDE} pixels")
        total = first.new_zeros(())
        for tap, ours, theirs in zip(_TAPS, self.trunk(first[None]), self.trunk(second[None]), strict=True):
            distances = _unit_length(ours).sub_(_unit_length(theirs)).square_() @ getattr(self, tap)
            if mask is not None:
                distances = functional.interpolate(distances[None], mask.shape, mode="bilinear")[0, 0][mask]
            total += distances.mean()
        return total


def _unit_length(features: Tensor) -> Tensor:
    """`(1, C, h, w)` to `(1, h, w, C)`, in place: at 1080p the first map alone takes 0.5 GB."""
    features = features.permute(0, 2, 3, 1)
    return features.div_(torch.linalg.vector_norm(features, dim=3, keepdim=True).add_(1e-10))


class LPIPS(Metric):
    """Perceptual distance from the reference, on VGG-16 (downloaded on first use)."""

    key = "lpips"
    higher_is_better = False
    needs = ("reference",)
    definition = "VGG-16"

    def __init__(self) -> None:
        super().__init__()
        self.distance = PerceptualDistance()

    def measure(self, window: Window) -> Tensor:
        return torch.stack(
            [
                self.distance(ours, theirs, window.visible)
                for ours, theirs in zip(window.output, window.get("reference"), strict=True)
            ]
        )
