"""What a command sees of one input, and what it gives back."""

import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from lutbench.colour.codes import to_dtype
from lutbench.colour.lookup import ColourMap
from lutbench.errors import LutbenchError
from lutbench.media.orientation import Orientation
from lutbench.media.sequence import Frames, Thumbnail
from lutbench.media.times import Time
from lutbench.native.frames import YUVFormat

T = TypeVar("T")
Stream = Callable[[Iterator[np.ndarray]], Iterable[np.ndarray]]
Shots = Sequence[tuple[int, ColourMap]]  # each LUT with the index of its first frame
Transform = ColourMap | Shots | Stream


class Planes(NamedTuple):
    """One YUV frame as the codec stores it, which may not be upright."""

    yuv: Sequence[np.ndarray]
    format: YUVFormat
    frame: Any = None  # what owns the memory
    orientation: Orientation = Orientation()


@dataclass(frozen=True)
class PlaneStream:
    """A stream function with a quicker twin for progressive SDR video that is read and written as 4:2:0.

    `planes` is given the frames and a function that makes a blank frame of the output's format, to fill and yield.
    """

    rgb: Stream
    planes: Callable[[Iterator[Planes], Callable[[], Planes]], Iterable[Planes]]

    def __call__(self, frames: Iterator[np.ndarray]) -> Iterable[np.ndarray]:
        return self.rgb(frames)


@dataclass(frozen=True)
class Input:
    """One input: a photo, a video or a folder of frames."""

    path: Path
    output: Path
    frames: Frames
    rate: Fraction | None = None  # frames a second; None for a photo
    start: int = 0  # the first frame that a stream function gets; above 0 only for a preview
    skipped: int = 0  # how many frames `--start` left out before `frames`

    @property
    def size(self) -> tuple[int, int]:
        """(height, width), upright."""
        return self.frames.size

    def index_at(self, time: Time) -> int:
        """Which of `frames` is on the screen at a time in the whole file. It may lie before them or after."""
        return self.frames.frame_at(time, self.rate or Fraction(1))

    def thumbnails(self, side: int = 256, every: int = 1) -> Iterator[Thumbnail]:
        """Every `every`-th frame as upright SDR uint8, at most `side` pixels on its longer side."""
        scale = min(1, side / max(self.size))
        height, width = (max(1, round(length * scale)) for length in self.size)
        return self.frames.thumbnails((height, width), every, self.rate or Fraction(1))


Plan = ColourMap | Callable[[Input], Transform]


def followed_by(transform: Transform, lut: ColourMap) -> Transform:
    """A transform of the same sort that ends with `lut`."""
    if isinstance(transform, ColourMap):
        return transform.using(lut.interpolation).then(lut)
    if not callable(transform):
        return [(start, shot.using(lut.interpolation).then(lut)) for start, shot in transform]

    def rgb(frames: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
        return (lut.apply(frame) for frame in transform(frames))

    if not isinstance(transform, PlaneStream) or (kernel := lut.kernel) is None:
        return rgb

    def planes(frames: Iterator[Planes], blank: Callable[[], Planes]) -> Iterator[Planes]:
        spare: list[Planes] = []  # the transform's frames never reach the encoder, so they go back to it
        for between in transform.planes(frames, lambda: spare.pop() if spare else blank()):
            result = blank()
            kernel.yuv(between.yuv, result.yuv, between.format, result.format)
            spare.append(between)
            yield result

    return PlaneStream(rgb, planes)


def luts_by_frame(transform: ColourMap | Shots, first: ColourMap | None = None) -> Iterator[ColourMap]:
    """The LUT of each frame, without end, each one following `first` if that is given."""
    shots = [(0, transform)] if isinstance(transform, ColourMap) else list(transform)
    starts = [start for start, _ in shots]
    if starts[:1] != [0] or starts != sorted(set(starts)):
        raise LutbenchError(f"shots must start at frame 0 and be in order, not at {starts}")
    for (start, lut), end in itertools.zip_longest(shots, starts[1:]):
        if first is not None:
            lut = first.using(lut.interpolation).then(lut)
        elif len(shots) > 1:
            lut = replace(lut)  # a copy, so that the table it bakes is freed with its shot
        yield from itertools.repeat(lut) if end is None else itertools.repeat(lut, end - start)


def run(transform: Transform, items: Iterable[tuple[np.ndarray, T]], start: int = 0) -> Iterator[tuple[np.ndarray, T]]:
    """Transform the frames of (frame, tag) pairs, from frame `start`, and give each result its input's tag."""
    if not callable(transform):
        for (rgb, tag), lut in zip(items, itertools.islice(luts_by_frame(transform), start, None), strict=False):
            yield lut.apply(rgb), tag
        return
    held: deque[tuple[tuple[int, ...], T]] = deque()

    def inputs() -> Iterator[np.ndarray]:
        for rgb, tag in items:
            held.append((rgb.shape, tag))
            yield rgb

    frames = inputs()
    for result in transform(frames):
        if not held:
            raise LutbenchError("the transform gave more frames than it took")
        shape, tag = held.popleft()
        if result.shape != shape:
            raise LutbenchError(f"the transform turned a frame of shape {shape} into {result.shape}")
        yield result if result.dtype.kind == "u" else to_dtype(result, np.uint16), tag
    if held or next(frames, None) is not None:
        raise LutbenchError("the transform gave fewer frames than the clip has")
