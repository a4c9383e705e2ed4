"""Any image-to-image `nn.Module` in the denoiser's place. After the `Identity` generator, it is the whole model."""

import functools
import inspect
from contextlib import nullcontext
from typing import Any, ClassVar

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lutbench.denoisers.base import Denoiser
from lutbench.errors import LutbenchError

SIZE_MULTIPLE = 32
"""Enough for a U-Net that halves its maps five times."""


class PlainNetwork(Denoiser):
    """Runs `network`, from `(N, 3, H, W)` pictures to pictures of the same size, on each frame."""

    wrapped: ClassVar[type[nn.Module]]
    network: nn.Module

    def forward(self, frames: Tensor, source: Tensor) -> Tensor:
        batch, _, length, height, width = frames.shape
        images = frames.transpose(1, 2).flatten(0, 1)
        images = F.pad(images, (0, -width % self.stride, 0, -height % self.stride), "replicate").contiguous()
        # The result is the picture itself, not a correction to it, so bfloat16's 8 bits would show as bands.
        with nullcontext() if self.training else torch.autocast(images.device.type, enabled=False):
            result = self.network(images.float())
        if not isinstance(result, Tensor) or result.shape != images.shape:
            given = tuple(result.shape) if isinstance(result, Tensor) else f"a {type(result).__name__}"
            raise LutbenchError(f"{type(self).__name__} must return a tensor of {tuple(images.shape)}, not {given}")
        return result[..., :height, :width].unflatten(0, (batch, length)).transpose(1, 2)

    def __reduce__(self) -> tuple[Any, ...]:
        # Looking the class up by its name would find the one that it wraps.
        return _blank, (self.wrapped,), self.__getstate__()


@functools.cache
def as_denoiser(network: type[nn.Module]) -> type[PlainNetwork]:
    """A plugin with the network's name, description and arguments."""

    @functools.wraps(network.__init__)
    def build(self: PlainNetwork, *args: Any, **kwargs: Any) -> None:
        PlainNetwork.__init__(self)
        self.network = network(*args, **kwargs)
        self.stride = getattr(self.network, "size_multiple", SIZE_MULTIPLE)
        self.halo = getattr(self.network, "halo", None)

    # An argument such as `activation=nn.ReLU` cannot be stored in a checkpoint, so it keeps its default.
    signature = inspect.signature(network.__init__)
    storable = [each for each in signature.parameters.values() if each.default is each.empty or _is_data(each.default)]
    build.__dict__["__signature__"] = signature.replace(parameters=storable)
    members = {"__init__": build, "__module__": network.__module__, "__doc__": network.__doc__, "wrapped": network}
    return type(network.__name__, (PlainNetwork,), members)


def _is_data(value: object) -> bool:
    if isinstance(value, dict | list | tuple):
        return all(map(_is_data, value.items() if isinstance(value, dict) else value))
    return isinstance(value, bool | int | float | str | None)


def _blank(network: Any) -> PlainNetwork:
    return object.__new__(as_denoiser(network))
