"""Clips that are held in memory or computed, and not read from a file."""

import numpy as np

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
