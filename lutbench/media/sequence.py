"""Clips as sequences of RGB frames, whatever holds them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from lutbench.colour.codes import to_dtype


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

    def check_range(self, start: int, count: int) -> None:
        if start < 0 or count < 1 or start + count > len(self):
            raise IndexError(f"{count} frames from frame {start} of a clip of {len(self)}")
