"""One frame of a clip, as a picture."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import TypeVar

import numpy as np

from lutbench.colour import hdr
from lutbench.colour.to_rec709 import needs_conversion
from lutbench.errors import LutbenchError
from lutbench.files import StrPath
from lutbench.media.images.picture import Picture
from lutbench.media.recipe import Route
from lutbench.media.times import Time, show_time
from lutbench.media.transform import Input, run
from lutbench.media.video.format import VideoFormat
from lutbench.media.video.seeking import VideoFrames

T = TypeVar("T")
_RUN_UP = 16  # frames, so that a transform that looks back in time has settled


def transformed(
    clip: Input, route: Route, time: Time, inputs_from: Callable[[int], Iterator[tuple[np.ndarray, T]]]
) -> tuple[np.ndarray, T]:
    """The frame that is on the screen at `time`, through the route's transform, with its input's tag."""
    index = _index_at(clip, time)
    clip = replace(clip, start=max(0, index - _RUN_UP))
    transform = route.transform_for(clip)
    start = clip.start if callable(transform) else index
    for at, result in enumerate(run(transform, inputs_from(start), start), start):
        if at == index:
            return result
    raise LutbenchError(f"{clip.path}: the frame at {show_time(time)} cannot be decoded")


def picture_at(path: StrPath, time: Time | None = None) -> Picture:
    """The frame at `time`, or the middle one: upright, with square pixels, in the file's own values."""
    from lutbench.media.video.convert import to_rgb

    frames = VideoFrames(path)
    source, clip = frames.format, Input(frames.path, Path(), frames, frames.rate)
    for frame in frames.decode_from(len(frames) // 2 if time is None else _index_at(clip, time), threads=0):
        picture = Picture(with_square_pixels(to_rgb(frame, source), source))
        if not needs_conversion(source.transfer, source.primaries):
            return picture
        return replace(picture, primaries=source.primaries, transfer=source.transfer if source.is_hdr else hdr.SRGB)
    raise LutbenchError(f"{path}: that frame cannot be decoded")


def with_square_pixels(rgb: np.ndarray, source: VideoFormat) -> np.ndarray:
    import cv2

    if source.pixel_aspect in (None, 1):
        return rgb
    across, down = (float(source.pixel_aspect or 1), 1.0)[:: -1 if source.orientation.transpose else 1]
    return cv2.resize(rgb, None, fx=across, fy=down, interpolation=cv2.INTER_CUBIC)


def _index_at(clip: Input, time: Time) -> int:
    index = clip.index_at(time)
    if not 0 <= index < len(clip.frames):
        end = show_time(float((clip.skipped + len(clip.frames)) / (clip.rate or Fraction(1))))
        where = "before --start" if index < 0 else f"past the end, at {end}"
        raise LutbenchError(f"{clip.path}: {show_time(time)} is {where}")
    return index
