"""Training examples for exposure: thumbnails of many views of each picture."""

import zlib
from typing import Any

import numpy as np

from lutbench.colour.codes import to_dtype
from lutbench.data.base import Clip, Split
from lutbench.data.derived import WholeFrames, read_all
from lutbench.data.mixture import Mixture, check_part_names
from lutbench.footage.thumbnails import sampled
from lutbench.media import Frames


class Views(Mixture):
    """A mixture of photos in which each repeat is another window on the picture, kept as a 16-bit thumbnail.

    Args:
        side: Of the thumbnails.
        least: The least share of the height and of the width that a window has.
        veiled: By part, the share of views whose input is synthetically given a tinted black level.
    """

    def __init__(
        self, *, side: int = 64, least: float = 0.65, veiled: dict[str, float] | None = None, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.side, self.least, self.veiled = side, least, veiled or {}
        check_part_names("veiled", self.veiled, kwargs["parts"])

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
                    veil = _veil(rng) if rng.random() < self.veiled.get(part_name, 0) else 0.0
                    window = start, start + extent, self.side
                    target = _View(clip.target, *window) if clip.target else None
                    views.append(Clip(clip.name, _View(clip.source, *window, veil), target))
        return views


def _veil(rng: np.random.Generator) -> np.ndarray:
    """White balance amplifies red and blue, so green is usually the least."""
    return rng.uniform(0, 0.7) * rng.uniform([0.4, 0.1, 0.4], [1, 0.7, 1])


class _View(WholeFrames):
    """`veil` is each channel's black level, as a share of the view's mean."""

    def __init__(
        self, original: Frames, start: np.ndarray, stop: np.ndarray, side: int, veil: np.ndarray | float = 0.0
    ) -> None:
        super().__init__(1, (side, side))
        self.original, self.start, self.stop, self.veil = original, start, stop, veil

    def make(self) -> np.ndarray:
        picture = read_all(self.original)[0]
        (top, left), (bottom, right) = (
            np.ceil(edge * picture.shape[:2]).astype(int) for edge in (self.start, self.stop)
        )
        small = sampled(picture[top:bottom, left:right], self.size[0]) / np.iinfo(picture.dtype).max
        return to_dtype(small + self.veil * small.mean() * (1 - small), np.uint16)[None]
