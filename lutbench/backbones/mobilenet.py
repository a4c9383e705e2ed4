"""A frozen MobileNetV3-Small, which tells what each part of a picture shows. Its weights ship with lutbench."""

import functools
from pathlib import Path
from typing import NamedTuple

import torch
import torch.nn.functional as F
from safetensors.torch import load_file
from torch import Tensor

WEIGHTS = Path(__file__).parent / "weights" / "mobilenetv3-small.safetensors"

_BLOCKS = ("0.0", "1.0", "1.1", "2.0", "2.1", "2.2", "3.0", "3.1", "4.0", "4.1", "4.2")
_HALVING = ("0.0", "1.0", "2.0", "4.0")
_WITH_RELU = ("0.0", "1.0", "1.1")
_SIDE = 256
# ImageNet has no class for a person, but many for what people wear, hold or are doing.
_PEOPLE = [
    *(399, 400, 411, 419, 424, 433, 434, 439, 443, 445, 451, 452, 457, 459, 465, 474, 487, 501, 515, 518, 529),
    *(558, 560, 568, 578, 584, 585, 593, 601, 610, 614, 617, 629, 638, 639, 650, 652, 655, 667, 678, 683, 689),
    *(697, 735, 775, 785, 793, 808, 823, 824, 834, 836, 837, 838, 841, 842, 869, 887, 903, 906, 929, 981, 982),
]


class Scene(NamedTuple):
    """What some pictures show, judged with their colour and contrast taken away."""

    #: `(B, C, 16, 16)` unit vectors, which are alike for parts of one kind: sky, foliage, a street.
    parts: Tensor
    #: `(B,)`, from 0 for nobody to 1 where people are the subject.
    people: Tensor


@torch.no_grad()
def recognise(images: Tensor) -> Scene:
    """From `(B, 3, H, W)` in [0, 1]."""
    network = _network(images.device)
    grey = F.interpolate(images.mean(1, keepdim=True), (_SIDE, _SIDE), mode="bilinear", antialias=True).sqrt()
    deviation, mean = torch.std_mean(grey, (2, 3), keepdim=True)
    grey = (0.65 + (grey - mean) * 0.17 / (deviation + 0.02)).clamp(0, 1).square()
    textures, objects = network(grey.expand(-1, 3, -1, -1))
    larger = F.interpolate(objects.relu(), textures.shape[2:], mode="bilinear")
    parts = torch.cat([F.normalize(textures), F.normalize(larger)], 1) / 2**0.5
    whole, quarter = (
        network.classify(F.avg_pool2d(objects, side, 2))[:, _PEOPLE].sum(1).amax((1, 2)) for side in (8, 4)
    )
    return Scene(parts, ((whole + quarter - 0.3) / 0.5).clamp(0, 1))


class MobileNet:
    """timm's `mobilenetv3_small_100`, with its batch norms folded into the convolutions."""

    def __init__(self, device: torch.device) -> None:
        self.tensors = {name: tensor.to(device, torch.float32) for name, tensor in load_file(WEIGHTS).items()}

    def __call__(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """From `(B, 3, H, W)` in [0, 1]: `(B, 48, H / 16, W / 16)` textures and `(B, 576, H / 32, W / 32)` objects."""
        mean, deviation = images.new_tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
        x = F.hardswish(self._convolve("conv_stem", (images - mean) / deviation, 2))
        for block in _BLOCKS:
            if block == "4.0":
                textures = x
            x = self._block(block, x)
        return textures, F.hardswish(self._convolve("blocks.5.0.conv", x))

    def classify(self, objects: Tensor) -> Tensor:
        """`(B, 1000, h, w)` probabilities of ImageNet's classes, from averages of the objects over any windows."""
        return self._convolve("classifier", F.hardswish(self._convolve("conv_head", objects))).softmax(1)

    def _block(self, block: str, source: Tensor) -> Tensor:
        name, activate = f"blocks.{block}", F.relu if block in _WITH_RELU else F.hardswish
        expands = f"{name}.conv_pwl.weight" in self.tensors
        x = activate(self._convolve(f"{name}.conv_pw", source)) if expands else source
        x = activate(self._convolve(f"{name}.conv_dw", x, 2 if block in _HALVING else 1))
        if f"{name}.se.conv_reduce.weight" in self.tensors:
            summary = self._convolve(f"{name}.se.conv_reduce", x.mean((2, 3), keepdim=True)).relu()
            x = x * F.hardsigmoid(self._convolve(f"{name}.se.conv_expand", summary))
        x = self._convolve(f"{name}.conv_pwl" if expands else f"{name}.conv_pw", x)
        return x + source if x.shape == source.shape and block not in _HALVING else x

    def _convolve(self, name: str, x: Tensor, stride: int = 1) -> Tensor:
        weight = self.tensors[f"{name}.weight"]
        groups = x.shape[1] // weight.shape[1]
        return F.conv2d(x, weight, self.tensors[f"{name}.bias"], stride, weight.shape[-1] // 2, groups=groups)


_network = functools.cache(MobileNet)
