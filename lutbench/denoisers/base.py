"""The base class of denoisers."""

from abc import ABC, abstractmethod

from torch import Tensor, nn

from lutbench.registry import Plugin


class Denoiser(nn.Module, Plugin, ABC):
    """Cleans the frames that come out of the lookup."""

    kind = "denoisers"

    #: How many pixels away an input can still change an output. Tiles overlap by this much, so have no seams.
    halo: int
    #: Tiles start at multiples of this, for networks that work at reduced resolution.
    stride: int = 1
    #: The pixels, over all frames, that inference may pass at once. It bounds memory.
    tile_pixels: int = 2**20
    #: Whether inference may save copies by passing channels-last clips, `frames` in bfloat16 and `source` as codes.
    takes_stored: bool = False

    @abstractmethod
    def forward(self, frames: Tensor, source: Tensor) -> Tensor:
        """Clean `frames`; `source` is the same clip before the lookup. All are `(B, 3, T, H, W)` in [0, 1]."""
