"""Clips that are held in memory or computed, and not read from a file."""

import functools
import math
from abc import abstractmethod

import numpy as np

from lutbench.footage.thumbnails import resized
from lutbench.media import Frames


class ArrayFrames(Frames):
    """Frames held in a `(T, H, W, 3)` array."""

    def __init__(self, array: np.ndarray) -> None:
        self.array = array

    def __len__(self) -> int:
        return len(self.array)

    @property
    def size(self) -> tuple[int, int]:
        return self.array.shape[1], self.array.shape[2]

    def read(self, start: int, count: int) -> np.ndarray:
        self.check_range(start, count)
        return self.array[start : start + count]


class WholeFrames(Frames):
    """A short clip that can only be made all at once. The last few that were made are kept."""

    def __init__(self, length: int, size: tuple[int, int]) -> None:
        self._length, self._size = length, size

    def __len__(self) -> int:
        return self._length

    @property
    def size(self) -> tuple[int, int]:
        return self._size

    def read(self, start: int, count: int) -> np.ndarray:
        self.check_range(start, count)
        return _made(self)[start : start + count]

    @abstractmethod
    def make(self) -> np.ndarray:
        """All the frames, `(T, H, W, 3)`."""


class ClipStart(WholeFrames):
    """The first `frames` of a clip, at most `height` tall, with even sides."""

    def __init__(self, original: Frames, frames: int, height: float = math.inf) -> None:
        scale = min(1, height / original.size[0])
        rows, columns = (2 * max(1, round(side * scale / 2)) for side in original.size)
        super().__init__(min(frames, len(original)), (rows, columns))
        self.original = original

    def make(self) -> np.ndarray:
        return np.stack([resized(frame, self.size) for frame in self.original.read(0, len(self))])


@functools.lru_cache(maxsize=8)
def _made(frames: WholeFrames) -> np.ndarray:
    return frames.make()


@functools.lru_cache(maxsize=4)
def read_all(frames: Frames) -> np.ndarray:
    """A short clip, decoded once for all the clips that are made from it in a row."""
    return frames.read(0, len(frames))


class DerivedFrames(Frames):
    """Another clip with each frame passed through `derive`."""

    def __init__(self, original: Frames) -> None:
        self.original = original

    def __len__(self) -> int:
        return len(self.original)

    @property
    def size(self) -> tuple[int, int]:
        return self.original.size

    def read(self, start: int, count: int) -> np.ndarray:
        return np.stack([self.derive(frame, start + i) for i, frame in enumerate(self.original.read(start, count))])

    def derive(self, frame: np.ndarray, index: int) -> np.ndarray:
        return frame


class ResizedFrames(DerivedFrames):
    """Frames at `(height, width)`, by OpenCV's plain bilinear filter, as the papers' protocols have it."""

    def __init__(self, original: Frames, size: tuple[int, int]) -> None:
        super().__init__(original)
        self._size = size

    @property
    def size(self) -> tuple[int, int]:
        return self._size

    def derive(self, frame: np.ndarray, index: int) -> np.ndarray:
        import cv2

        return frame if frame.shape[:2] == self._size else cv2.resize(frame, self._size[::-1])


class PannedFrames(Frames):
    """A still as a clip: a window that moves over it by a whole number of pixels, `(down, right)`, a frame."""

    def __init__(self, still: Frames, length: int, step: tuple[int, int]) -> None:
        self.still, self.length = still, length
        # A pan never takes more than half of the picture.
        limits = [side // 2 // max(length - 1, 1) for side in still.size]
        self.step = [max(-limit, min(limit, move)) for move, limit in zip(step, limits, strict=True)]

    def __len__(self) -> int:
        return self.length

    @property
    def size(self) -> tuple[int, int]:
        height, width = (
            side - abs(move) * (self.length - 1) for side, move in zip(self.still.size, self.step, strict=True)
        )
        return height, width

    def read(self, start: int, count: int) -> np.ndarray:
        self.check_range(start, count)
        picture, (height, width) = self.still.read(0, 1)[0], self.size
        corners = (
            [move * (index if move > 0 else index + 1 - self.length) for move in self.step]
            for index in range(start, start + count)
        )
        return np.stack([picture[top : top + height, left : left + width] for top, left in corners])
