"""What a dataset provides: named clips in three splits, and training examples cut from them."""

from abc import ABC, abstractmethod
from typing import Literal, NamedTuple

import numpy as np
from torch import Tensor

from lutbench.media import Frames
from lutbench.registry import Plugin

Split = Literal["train", "validation", "test"]


class Clip(NamedTuple):
    """A video or a still, with what it should become (`target`) or look like (`style`), if either is known."""

    name: str
    source: Frames
    target: Frames | None = None
    style: Frames | None = None


class Batch(NamedTuple):
    """Training examples in [0, 1]. One example is the same without the leading `B`."""

    #: `(B, 3, T, H, W)`, usually a crop.
    source: Tensor
    target: Tensor | None = None
    #: `(B, 3, H, W)`.
    style: Tensor | None = None
    #: The whole source frames, `(B, 3, T, side, side)`, for a generator that looks at thumbnails.
    thumbnail: Tensor | None = None
    #: Where the crop lies in them, `(B, 4)`: top, left, bottom and right, as fractions.
    box: Tensor | None = None
    #: For each 4x4 block, how far right and down it was in the frame before, `(B, 2, T, H / 4, W / 4)`.
    #: NaN after a cut.
    motion: Tensor | None = None


class Dataset(Plugin, ABC):
    """Lists clips. Checking, caching, cropping and batching them is the same for every dataset.

    Args:
        batch_size: Examples in a training step, on each device.
        crop: Side of the random square cut for training. Validation and testing use whole frames.
        shrink: Train on whole frames shrunk to `crop`, instead of crops. It teaches exposure and colour quickly.
        clip_length: Frames in a training example. Shorter clips repeat their last frame.
        flips: Flip training examples at random, both ways.
        gain_jitter: Multiply each training source by a random gain, from 1 / this to this.
        workers: Processes that prepare batches; by default none if all clips are in memory, else up to 8.
        cache_gb: Keep this much of each split decoded in memory.
        verify: Decode every file before the run starts, so that a damaged one is found at once.
        test_on: The split that `test` scores. `validation` lets a sweep compare settings with the test set unseen.
    """

    kind = "datasets"

    #: The name in results. That of synthetic data says so.
    name: str
    #: How the test set is scored, in a few words. Results are ranked only within one protocol.
    protocol: str = "whole frames, 8-bit RGB, no rescaling to the reference"

    def __init__(
        self,
        batch_size: int = 8,
        crop: int = 256,
        shrink: bool = False,
        clip_length: int = 1,
        flips: bool = True,
        gain_jitter: float = 1.0,
        workers: int | None = None,
        cache_gb: float = 2.0,
        verify: bool = True,
        test_on: Literal["test", "validation"] = "test",
    ) -> None:
        if min(batch_size, crop, clip_length, gain_jitter) < 1:
            raise ValueError("batch_size, crop, clip_length and gain_jitter must be at least 1")
        self.batch_size, self.crop, self.clip_length = batch_size, crop, clip_length
        self.shrink, self.flips, self.gain_jitter = shrink, flips, gain_jitter
        self.workers, self.cache_gb, self.verify = workers, cache_gb, verify
        self.test_on: Split = test_on

    @abstractmethod
    def clips(self, split: Split) -> list[Clip]:
        """The clips of one split, unread. No scene of `test` may be in the others."""

    def scene_of(self, clip: str) -> str:
        """What the clip of this name was made from. Intervals do not take clips of one scene for independent."""
        return clip

    def augment(self, example: Batch, clips: list[Clip], rng: np.random.Generator) -> Batch:
        """The last step in making one training example; `clips` is the training split."""
        if self.gain_jitter == 1:
            return example
        gain = self.gain_jitter ** rng.uniform(-1, 1)
        small = None if example.thumbnail is None else (example.thumbnail * gain).clamp(max=1)
        return example._replace(source=(example.source * gain).clamp(max=1), thumbnail=small)
