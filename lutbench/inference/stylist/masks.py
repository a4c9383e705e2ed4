"""Limiting a look to a region, given as an image or as a matte video."""

import itertools
from collections.abc import Callable, Iterator
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np

from lutbench.colour.codes import to_dtype, to_unit
from lutbench.errors import LutbenchError
from lutbench.footage.thumbnails import resized
from lutbench.media import Input, Thumbnail, is_image, open_frames
from lutbench.media.images.stills import read_picture


class Mask:
    """White takes the look, black is left alone and grey is between. An image with transparency uses that."""

    def __init__(self, path: str | Path) -> None:
        self.path, self.frames = Path(path), open_frames(path)
        self.still: np.ndarray | None = None
        if is_image(path) and self.path.is_file():
            picture = read_picture(self.path)
            cut_out = picture.alpha is not None and picture.alpha.min() < picture.alpha.max()
            self.still = picture.alpha if cut_out else _grey(picture.rgb)
            if self.still is not None and not self.still.any():
                raise LutbenchError(f"{path} is black all over, so nothing would change: white marks the region")
        elif getattr(getattr(self.frames, "format", None), "has_alpha", False):
            raise LutbenchError(f"{path} has an alpha channel: make that a grey matte, with ffmpeg's alphaextract")

    def check(self, clip: Input, cut_short: bool) -> None:
        """Refuse a mask that was made for something else. One of another size but the same shape is scaled.

        A matte follows the whole file, so it goes on past the end of a clip that is `cut_short`.
        """
        (height, width), (our_height, our_width) = clip.size, self.frames.size
        if abs(our_width * height / (our_height * width) - 1) > 0.02 + 1 / min(our_height, our_width):
            raise LutbenchError(f"{self.path} is {our_width}x{our_height}, another shape than {width}x{height}")
        spare = len(self.frames) - clip.skipped - len(clip.frames)
        if self.still is None and (spare < 0 or (spare and not cut_short)):
            raise LutbenchError(f"{self.path} has {len(self.frames)} frames, and {clip.path} has {len(clip.frames)}")

    def cutter(self, size: tuple[int, int], skipped: int) -> Callable[[Thumbnail], np.ndarray | None]:
        """A function that gives what the mask covers, if anything, of frames of this size that come in order."""
        mattes = self.frames.thumbnails(size, 1, Fraction(1))
        still = None if self.still is None else resized(self.still, size)

        def cut(frame: Thumbnail) -> np.ndarray | None:
            index = frame.index + skipped
            grey = _grey(next(matte.rgb for matte in mattes if matte.index == index)) if still is None else still
            weights = to_unit(grey)
            return packed(frame.rgb, weights > weights.max() / 2) if weights.max() > 0.05 else None

        return cut

    def weights(self, clip: Input) -> Iterator[np.ndarray]:
        """`(H, W)` float32 in [0, 1] for each frame from `clip.start`."""

        def scaled(grey: np.ndarray) -> np.ndarray:
            return cv2.resize(to_unit(grey), clip.size[::-1])

        if self.still is not None:
            return itertools.repeat(scaled(self.still))
        return (
            scaled(_grey(self.frames.read(index, 1)[0])) for index in range(clip.skipped + clip.start, len(self.frames))
        )


def packed(picture: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """A square made of just the pixels `inside`, all about equally often, with neighbours still neighbours."""
    pixels, widths = picture[inside], inside.sum(1)
    side, ends = int(len(pixels) ** 0.5), widths.cumsum()
    steps = (np.arange(side) + 0.5) / side
    rows = np.searchsorted(ends, steps * len(pixels), "right")[:, None]
    return pixels[ends[rows] - widths[rows] + (steps * widths[rows]).astype(int)]


def blend(outside: np.ndarray, inside: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Mix two `(H, W, 3)` frames of one type, uint8 or uint16."""
    if outside.dtype == np.uint8:
        return cv2.blendLinear(inside, outside, weights, 1 - weights)
    before = to_unit(outside)
    return to_dtype(before + weights[..., None] * (to_unit(inside) - before), outside.dtype)


def _grey(rgb: np.ndarray) -> np.ndarray:
    """The brightest channel, so that a region painted in any pure colour counts in full."""
    red, green, blue = cv2.split(rgb)
    return cv2.max(red, cv2.max(green, blue))
