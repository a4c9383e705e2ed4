"""What a generator is given, and what it predicts."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn

from lutbench.ops.tables import Prediction
from lutbench.registry import Plugin


class Generator(nn.Module, Plugin, ABC):
    """Looks at a clip, and at a style image if it uses one, and predicts a LUT."""

    kind = "generators"

    #: The side of the square copy of the whole frame that this generator and its prior look at, in training on
    #: crops too. With None they are given the very frames that the LUT is applied to.
    thumbnail: int | None = None

    @abstractmethod
    def forward(self, frames: Tensor, style: Tensor | None = None) -> Prediction:
        """`frames` is `(B, 3, T, H, W)` and `style` is `(B, 3, H, W)`, both RGB in [0, 1]."""


class MeteringGenerator(Generator):
    """Predicts from a few readings, which `enhance` smooths along each shot in place of whole tables."""

    thumbnail: int = 64

    @abstractmethod
    def meter(self, frames: Tensor) -> Tensor:
        """`(B, N)` readings. The first is the base-2 logarithm of a level; exposure must not change the others."""

    @abstractmethod
    def expose(self, readings: Tensor, stops: float = 0.0) -> Prediction:
        """The prediction for those readings, made brighter by `stops`."""

    def forward(self, frames: Tensor, style: Tensor | None = None) -> Prediction:
        # bfloat16's 8 bits in a gain would show as flicker.
        with torch.autocast(frames.device.type, enabled=False):
            return self.expose(self.meter(frames))
