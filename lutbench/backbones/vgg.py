"""A frozen VGG trunk, for perceptual metrics and style losses."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, get_args

import torch
from safetensors import safe_open
from torch import Tensor, nn
from torch.nn import functional

from lutbench.assets import ASSETS
from lutbench.errors import LutbenchError, unknown

log = logging.getLogger(__name__)

Weights = Literal["imagenet", "shipped", "random"]

_SHIPPED = Path(__file__).parent / "weights" / "vgg16-relu4_1.safetensors"
_CONVS_PER_BLOCK = {16: (2, 2, 3, 3, 3), 19: (2, 2, 4, 4, 4)}
_WIDTHS = (64, 128, 256, 512, 512)


class VGG(nn.Module):
    """VGG up to its deepest tap. The weights are buffers outside `state_dict`: never trained, never saved.

    Args:
        taps: The activations to return, such as `relu1_1` or `relu4_3`.
        depth: 16 or 19.
        weights: `imagenet`, a download; `shipped`, the same rounded to float16, for VGG-16 as far as relu4_1; or
            `random`, seeded noise that has learned nothing.

    Attributes:
        channels: The width of each tap.
    """

    mean: Tensor
    std: Tensor

    def __init__(self, taps: Sequence[str], depth: int = 16, weights: Weights = "imagenet") -> None:
        super().__init__()
        if depth not in _CONVS_PER_BLOCK:
            raise unknown("VGG depth", depth, map(str, _CONVS_PER_BLOCK))
        if weights not in get_args(Weights):
            raise unknown("VGG weights", weights, get_args(Weights))
        layers = _layers(depth)
        for tap in taps:
            if tap not in layers:
                raise unknown(f"VGG-{depth} layer", tap, layers)
        if not taps:
            raise LutbenchError("VGG needs at least one layer to return")
        self.taps = tuple(taps)
        self.channels = tuple(layers[tap][2] for tap in taps)
        self._names = list(layers)[: max(map(list(layers).index, taps)) + 1]

        needed = [layers[name] for name in self._names]
        if weights == "shipped" and (depth != 16 or "relu4_2" in self._names):
            raise LutbenchError("the shipped VGG is VGG-16 as far as relu4_1: use the weights 'imagenet'")
        if weights == "random":
            tensors = _random(needed)
        else:
            tensors = _pretrained(needed, _SHIPPED if weights == "shipped" else ASSETS[f"vgg{depth}"].path())
        for name, (weight, bias) in zip(self._names, tensors, strict=True):
            weight = weight.float().contiguous(memory_format=torch.channels_last)
            self.register_buffer(f"{name}_weight", weight, persistent=False)
            self.register_buffer(f"{name}_bias", bias.float(), persistent=False)
        self.register_buffer("mean", torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1), persistent=False)
        self.register_buffer("std", torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1), persistent=False)

    def forward(self, images: Tensor) -> list[Tensor]:
        """`(B, 3, H, W)` in [0, 1] to one `(B, C, h, w)` map per tap, channels-last in memory."""
        x = ((images - self.mean) / self.std).contiguous(memory_format=torch.channels_last)
        found = {}
        for name in self._names:
            if name.endswith("_1") and name != "relu1_1":
                x = functional.max_pool2d(x, 2)
            weight, bias = getattr(self, f"{name}_weight"), getattr(self, f"{name}_bias")
            x = functional.conv2d(x.to(weight.dtype) if name == "relu1_1" else x, weight, bias, padding=1).relu_()
            if name in self.taps:
                found[name] = x
        return [found[tap] for tap in self.taps]


# A convolution's position in torchvision's `features`, and its input and output widths.
_Layer = tuple[int, int, int]


def _layers(depth: int) -> dict[str, _Layer]:
    layers = {}
    position, width_in = 0, 3
    for block, (convs, width) in enumerate(zip(_CONVS_PER_BLOCK[depth], _WIDTHS, strict=True), start=1):
        for conv in range(1, convs + 1):
            layers[f"relu{block}_{conv}"] = position, width_in, width
            position, width_in = position + 2, width
        position += 1
    return layers


def _pretrained(layers: list[_Layer], path: Path) -> list[tuple[Tensor, Tensor]]:
    # Nine tenths of the download is the classifier, which is never read.
    with safe_open(path, "pt") as file:
        return [
            (file.get_tensor(f"features.{position}.weight"), file.get_tensor(f"features.{position}.bias"))
            for position, _, _ in layers
        ]


def _random(layers: list[_Layer]) -> list[tuple[Tensor, Tensor]]:
    log.warning("VGG has random weights: its losses and scores say nothing about perception")
    generator = torch.Generator().manual_seed(0)
    return [
        (nn.init.kaiming_normal_(torch.empty(out, width, 3, 3), generator=generator), torch.zeros(out))
        for _, width, out in layers
    ]
