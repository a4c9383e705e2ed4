"""Training examples for exposure: thumbnails of many views of each picture."""

import zlib
from typing import Any

import numpy as np

from lutbench.data.base import Clip, Split
from lutbench.data.derived import WholeFrames, read_all
from lutbench.data.mixture import Mixture
from lutbench.footage.thumbnails import sampled
from lutbench.media import Frames


class Views(Mixture):
    """A mixture of photos in which each repeat is another window on the picture, kept as a 16-bit thumbnail.

    Args:
        side: Of the thumbnails.
        least: The least share of the height and of the width that a window has.
    """

    def __init__(self, *, side: int = 64, least: float = 0.65, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.side, self.least = side, least

    def clips(self, split: Split) -> list[Clip]:
        if split != "train":
            return super().clips(split)
        views = []
        for part_name, part in self.parts.items():
            for clip in part.clips(split):
                rng = np.random.default_rng(zlib.crc32(f"{part_name}/{clip.name}".encode(errors="replace")))
                for _ in range(self.repeats.get(part_name, 1)):
                    extent = rng.uniform(self.least, 1.15, 2).clip(max=1)
                    start = rng.uniform(0, 1 - extent)
                    source, target = (
                        _View(frames, start, start + extent, self.side) if frames else None for frames in clip[1:3]
                    )
                    assert source is not None
                    views.append(Clip(clip.name, source, target))
        return views


class _View(WholeFrames):
    def __init__(self, original: Frames, start: np.ndarray, stop: np.ndarray, side: int) -> None:
        super().__init__(1, (side, side))
        self.original, self.start, self.stop = original, start, stop

    def make(self) -> np.ndarray:
        picture = read_all(self.original)[0]
        (top, left), (bottom, right) = (
            np.ceil(edge * picture.shape[:2]).astype(int) for edge in (self.start, self.stop)
        )
        small = sampled(picture[top:bottom, left:right], self.size[0]) * (65535 / np.iinfo(picture.dtype).max)
        return small.round().astype(np.uint16)[None]
