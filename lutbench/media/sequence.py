"""Clips as sequences of RGB frames, whatever holds them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from lutbench.colour.codes import to_dtype
from lutbench.errors import LutbenchError
from lutbench.media.options import Options
from lutbench.media.times import Time, Timecode, show_time

TYPING_SLACK = 5.01e-4  # seconds, so that a frame's time, rounded to the millisecond, still means that frame


class Thumbnail(NamedTuple):
    index: int  # type: ignore[assignment]
    time: float  # seconds from the first frame
    rgb: np.ndarray  # (h, w, 3) uint8


class Frames(ABC):
    """Upright SDR RGB frames of one size and one type, uint8 or uint16. Picklable and safe across a fork."""

    @abstractmethod
    def __len__(self) -> int: ...

    @property
    @abstractmethod
    def size(self) -> tuple[int, int]:
        """(height, width)"""

    @abstractmethod
    def read(self, start: int, count: int) -> np.ndarray:
        """(count, H, W, 3). Raises IndexError unless the clip has all of those frames."""

    def __iter__(self) -> Iterator[np.ndarray]:
        """Each (H, W, 3) frame in turn."""
        for index in range(len(self)):
            yield self.read(index, 1)[0]

    def thumbnails(self, size: tuple[int, int], every: int, rate: Fraction) -> Iterator[Thumbnail]:
        """Every `every`-th frame at (height, width). `rate` gives the times where the clip has none."""
        import cv2

        for index in range(0, len(self), every):
            small = cv2.resize(self.read(index, 1)[0], size[::-1], interpolation=cv2.INTER_AREA)
            yield Thumbnail(index, float(index / rate), to_dtype(small, np.uint8))

    def frame_at(self, time: Time, rate: Fraction) -> int:
        """The frame on the screen at a time; `len(self)` or more past the end."""
        return time.frame_in(rate) if isinstance(time, Timecode) else int((time + TYPING_SLACK) * rate)

    def span(self, options: Options, rate: Fraction, name: object) -> range:
        """The frames from `options.start` up to `options.end`."""
        start = 0 if options.start is None else self.frame_at(options.start, rate)
        end = len(self) if options.end is None else min(len(self), self.frame_at(options.end, rate))
        if start >= len(self):
            length = show_time(float(len(self) / rate))
            raise LutbenchError(f"{name}: --start {show_time(options.start or 0)} is past the end, at {length}")
        if end <= start:
            raise LutbenchError(f"{name}: --end must be at least one frame after the start")
        return range(start, end)

    def check_range(self, start: int, count: int) -> None:
        if start < 0 or count < 1 or start + count > len(self):
            raise IndexError(f"{count} frames from frame {start} of a clip of {len(self)}")


class Excerpt(Frames):
    """Some consecutive frames of a clip, numbered from 0."""

    def __init__(self, whole: Frames, span: range) -> None:
        self.whole, self.indices = whole, span

    def __len__(self) -> int:
        return len(self.indices)

    @property
    def size(self) -> tuple[int, int]:
        return self.whole.size

    def read(self, start: int, count: int) -> np.ndarray:
        self.check_range(start, count)
        return self.whole.read(self.indices[start], count)

    def frame_at(self, time: Time, rate: Fraction) -> int:
        return self.whole.frame_at(time, rate) - self.indices.start
