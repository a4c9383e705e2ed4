"""The base class of denoisers."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lutbench.footage.motion import BLOCK, MotionTracker, block_means
from lutbench.ops.pictures import luma
from lutbench.registry import Plugin

State = tuple[Tensor, ...]


class Denoiser(nn.Module, Plugin, ABC):
    """Cleans the frames that come out of the lookup."""

    kind = "denoisers"

    #: How many pixels away an input can still change an output. Tiles overlap by this much, so have no seams.
    #: With None, frames are never tiled.
    halo: int | None = None
    #: Tiles start at multiples of this, for networks that work at reduced resolution.
    stride: int = 1
    #: The pixels, over all frames, that inference may pass at once. It bounds memory.
    tile_pixels: int = 2**20
    #: Whether inference may save copies by passing channels-last clips, `frames` in bfloat16 and `source` as codes.
    takes_stored: bool = False

    @classmethod
    def wrap(cls, found: Any) -> Any:
        """A plain image-to-image `nn.Module` class becomes a denoiser's."""
        from lutbench.denoisers.plain import as_denoiser

        is_plain = isinstance(found, type) and issubclass(found, nn.Module) and not issubclass(found, Plugin)
        return as_denoiser(found) if is_plain else found

    @abstractmethod
    def forward(self, frames: Tensor, source: Tensor) -> Tensor:
        """Clean `frames`; `source` is the same clip before the lookup. All are `(B, 3, T, H, W)` in [0, 1]."""


class RecurrentDenoiser(Denoiser):
    """Cleans one frame at a time, with a state that it carries along a shot. A photo is a shot of one frame."""

    @abstractmethod
    def first_state(self, frames: Tensor) -> State:
        """The state at the start of a shot of `(B, 3, ..., H, W)` frames: zeros, each tensor `(B, ...)`."""

    @abstractmethod
    def step(self, frame: Tensor, source: Tensor, motion: Tensor, state: State) -> tuple[Tensor, State]:
        """The clean frame and the next state.

        Args:
            frame: The lookup's result, `(B, 3, H, W)` in [0, 1].
            source: The same before the lookup.
            motion: How many pixels right and down each 4x4 block was in the frame before, `(B, 2, h, w)`.
            state: From the frame before, or `first_state`.
        """

    def forward(self, frames: Tensor, source: Tensor, motion: Tensor | None = None) -> Tensor:
        """`motion`, `(B, 2, T, h, w)`, is NaN where a shot starts. By default it is measured on `source`."""
        motion = measure_motion(source) if motion is None else motion
        state, results = self.first_state(frames), []
        for frame, dark, moved in zip(frames.unbind(2), source.unbind(2), motion.unbind(2), strict=True):
            follows = moved[:, :1, :1, :1].isfinite()
            clean, state = self.step(frame, dark, moved.nan_to_num(), tuple(part * follows for part in state))
            results.append(clean)
        # Distributed training wants a gradient for every weight, also for those that only the last state used.
        return torch.stack(results, 2) + 0 * sum(part.mean() for part in state)


def measure_motion(clips: Tensor) -> Tensor:
    """The motion, `(B, 2, T, h, w)`, of each 4x4 block of `(B, 3, T, H, W)` clips. It is NaN in the first frame."""
    batch, _, length, height, width = clips.shape
    motion = np.full((batch, length, -(-height // BLOCK), -(-width // BLOCK), 2), np.nan, np.float32)
    if length > 1:
        for moves, clip in zip(motion, luma(clips.detach().float())[:, 0].cpu().numpy(), strict=True):
            tracker = MotionTracker()
            moves[1:] = [tracker.feed(block_means(frame)) for frame in clip][1:]
    return torch.from_numpy(motion).movedim(-1, 1).to(clips.device)
