"""Clips as sequences of RGB frames, whatever holds them."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lutbench.colour.codes import to_dtype
from lutbench.errors import LutbenchError
from lutbench.media.files import StrPath, existing_file, is_image, list_media
from lutbench.media.images import read_rgb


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


class ImageFrames(Frames):
    """Image files as frames. The first sets the size and type."""

    def __init__(self, paths: Sequence[StrPath]) -> None:
        self.paths = [Path(path) for path in paths]
        existing_file(self.paths[0])
        self._layout: tuple[tuple[int, ...], np.dtype] | None = None

    def __len__(self) -> int:
        return len(self.paths)

    @property
    def size(self) -> tuple[int, int]:
        height, width, _ = self._first_layout()[0]
        return height, width

    def read(self, start: int, count: int) -> np.ndarray:
        self.check_range(start, count)
        frames = [self._frame(index) for index in range(start, start + count)]
        return np.stack(frames) if count > 1 else frames[0][None]

    def _first_layout(self, first: np.ndarray | None = None) -> tuple[tuple[int, ...], np.dtype]:
        if self._layout is None:
            first = read_rgb(self.paths[0]) if first is None else first
            self._layout = first.shape, first.dtype
        return self._layout

    def _frame(self, index: int) -> np.ndarray:
        rgb = read_rgb(self.paths[index])
        self.check_size(index, rgb)
        return to_dtype(rgb, self._first_layout()[1])

    def check_size(self, index: int, rgb: np.ndarray) -> None:
        shape, _ = self._first_layout(rgb if index == 0 else None)
        if rgb.shape != shape:
            raise LutbenchError(
                f"{self.paths[index]} is {rgb.shape[1]}x{rgb.shape[0]}, "
                f"but the first frame, {self.paths[0].name}, is {shape[1]}x{shape[0]}"
            )


def frame_files(folder: Path) -> list[Path]:
    if paths := [path for path in list_media(folder) if is_image(path)]:
        return paths
    raise LutbenchError(f"{folder}: no images in this folder")


def open_frames(source: StrPath | Sequence[StrPath]) -> Frames:
    """The frames of one image, a video, a folder of images or a list of image files."""
    if not isinstance(source, str | os.PathLike):
        if not source:
            raise LutbenchError("the list of frame files is empty")
        return ImageFrames(source)
    if Path(source).is_dir():
        return ImageFrames(frame_files(Path(source)))
    if is_image(source):
        return ImageFrames([source])
    from lutbench.media.video_frames import VideoFrames

    return VideoFrames(source)
