"""Choosing the few frames that stand for a clip's colours."""

import itertools
import operator
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

import cv2
import numpy as np
from tqdm import tqdm

from lutbench.colour.codes import to_dtype
from lutbench.footage.bars import without_bars
from lutbench.footage.blank import is_blank
from lutbench.footage.cuts import numbered_by_shot
from lutbench.footage.thumbnails import resized
from lutbench.media import Frames, Thumbnail

SIDE = 384
"""A keyframe keeps its shape, and has at most as many pixels as a square of this side."""
MOST_KEYFRAMES = 4

_CANDIDATES = 48
_LONGEST_READ_THROUGH = 3000  # frames; in a longer clip it is quicker to seek to each candidate
_PRICE = 0.05  # how much nearer to the clip's colours one more keyframe must come, as a Hellinger distance
_BINS = 8


class Shot(NamedTuple):
    """Frames `start` to `stop`, the last left out, and their times in seconds."""

    start: int
    stop: int
    start_time: float
    stop_time: float
    candidates: Sequence[Thumbnail]
    keyframes: Sequence[np.ndarray] = ()


def candidates(frames: Frames, side: int = SIDE) -> list[Thumbnail]:
    """Small frames at even steps through a clip."""
    count = len(frames)
    every = -(-count // _CANDIDATES)
    indices = range(0, count, every)
    found: Iterable[Thumbnail] = (read_keyframe(frames, index, side) for index in indices)
    if count <= _LONGEST_READ_THROUGH:
        found = frames.thumbnails(fitted(frames.size, side), every, Fraction(1))
    return list(tqdm(found, "choosing keyframes", len(indices), leave=False, delay=3, disable=None))


def read_keyframe(frames: Frames, index: int, side: int = SIDE) -> Thumbnail:
    """One frame as a candidate. Its time is not known."""
    return Thumbnail(index, np.nan, as_keyframe(frames.read(index, 1)[0], side))


def as_keyframe(picture: np.ndarray, side: int = SIDE) -> np.ndarray:
    """An `(H, W, 3)` picture as uint8, at a keyframe's size."""
    return to_dtype(resized(picture, fitted(picture.shape, side)), np.uint8)


def keyframes_of(frames: Frames) -> list[np.ndarray]:
    """The keyframes of a whole clip."""
    return choose([thumbnail.rgb for thumbnail in candidates(frames)])


def choose(pictures: Sequence[np.ndarray]) -> list[np.ndarray]:
    """The fewest of these `(h, w, 3)` uint8 pictures that together have about the colours of them all.

    One may come twice, to count double. Black frames and title cards are passed over, unless there is nothing else.
    """
    pictures = list(map(without_bars, pictures))
    if len(pictures) > 1:
        pictures = [one for one in pictures if not (is_blank(one) or _is_title_card(one))] or pictures
    if len(pictures) < 2:
        return list(pictures)
    shares = np.stack([_histogram(picture) for picture in pictures])
    # A frame counts for more the fewer resemble it, so that a short scene is not outvoted.
    lookalikes = np.square(np.sqrt(shares) @ np.sqrt(shares).T).sum(1)
    whole = np.sqrt(np.average(shares, 0, lookalikes**-0.5))
    chosen: list[int] = []
    costs = []
    for count in range(1, MOST_KEYFRAMES + 1):
        distances = np.linalg.norm(np.sqrt((shares[chosen].sum(0) + shares) / count) - whole, axis=1)
        chosen.append(int(distances.argmin()))
        costs.append(distances.min() + count * _PRICE)
    return [pictures[index] for index in sorted(chosen[: np.argmin(costs) + 1])]


def find_shots(thumbnails: Iterable[Thumbnail], rate: Fraction) -> Iterator[Shot]:
    """Each shot with some evenly spaced candidates, from every frame of a clip, in bounded memory."""
    shot = None
    for _, frames in itertools.groupby(numbered_by_shot(thumbnails, lambda frame: frame.rgb), operator.itemgetter(0)):
        kept: list[Thumbnail] = []
        every = 1
        for step, (_, frame) in enumerate(frames):
            if step % every == 0:
                kept.append(frame)
            if len(kept) > _CANDIDATES:
                kept, every = kept[::2], 2 * every
        if shot is not None:
            yield shot._replace(stop_time=kept[0].time)
        shot = Shot(kept[0].index, frame.index + 1, kept[0].time, frame.time + float(1 / rate), kept)
    if shot is not None:
        yield shot


def fitted(size: Sequence[int], side: int = SIDE) -> tuple[int, int]:
    """The height and width of a keyframe from frames of this size."""
    scale = min(1, side / (size[0] * size[1]) ** 0.5)
    return max(1, int(size[0] * scale)), max(1, int(size[1] * scale))


def _histogram(picture: np.ndarray) -> np.ndarray:
    counts = cv2.calcHist([np.ascontiguousarray(picture)], [0, 1, 2], None, [_BINS] * 3, [0, 256] * 3).ravel()
    return counts / counts.sum()


def _is_title_card(picture: np.ndarray) -> bool:
    """Whether nearly all of a picture is one colour."""
    sample = picture[::6, ::6].reshape(-1, 3)
    return bool((np.abs(sample - np.median(sample, 0)).max(1) > 2).mean() < 0.15)
