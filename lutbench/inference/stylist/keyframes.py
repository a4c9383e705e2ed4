"""Choosing the few frames that stand for a clip's colours."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

import cv2
import numpy as np
from tqdm import tqdm

from lutbench.colour.codes import to_dtype
from lutbench.footage.cuts import CutDetector
from lutbench.media import Frames, Thumbnail

SIDE = 256
"""Content and style are compared as squares of at most this side."""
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


def square(picture: np.ndarray, side: int = SIDE) -> np.ndarray:
    """An `(H, W, ...)` picture shrunk to at most `side` each way."""
    return cv2.resize(picture, [min(side, length) for length in picture.shape[1::-1]], interpolation=cv2.INTER_AREA)


def candidates(frames: Frames, side: int = SIDE) -> list[Thumbnail]:
    """Small frames at even steps through a clip."""
    count = len(frames)
    every = -(-count // _CANDIDATES)
    indices = range(0, count, every)
    found: Iterable[Thumbnail] = (read_keyframe(frames, index, side) for index in indices)
    if count <= _LONGEST_READ_THROUGH:
        found = frames.thumbnails(fitted(frames, side), every, Fraction(1))
    return list(tqdm(found, "choosing keyframes", len(indices), leave=False, delay=3, disable=None))


def read_keyframe(frames: Frames, index: int, side: int = SIDE) -> Thumbnail:
    """One frame as a candidate. Its time is not known."""
    return Thumbnail(index, np.nan, to_dtype(square(frames.read(index, 1)[0], side), np.uint8))


def keyframes_of(frames: Frames) -> list[np.ndarray]:
    """The keyframes of a whole clip."""
    return choose([thumbnail.rgb for thumbnail in candidates(frames)])


def choose(pictures: Sequence[np.ndarray]) -> list[np.ndarray]:
    """The fewest of these `(h, w, 3)` uint8 pictures that together have about the colours of them all.

    One may come twice, to count double. Black frames and title cards are passed over, unless there is nothing else.
    """
    pictures = [picture for picture in pictures if _shows_something(picture)] or pictures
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
    detector = CutDetector()
    kept: list[Thumbnail] = []
    every = 1
    for frame in thumbnails:
        if detector.feed(square(frame.rgb, 128)):
            yield Shot(kept[0].index, frame.index, kept[0].time, frame.time, kept)
            kept, every = [], 1
        if not kept or (frame.index - kept[0].index) % every == 0:
            kept.append(frame)
        if len(kept) > _CANDIDATES:
            kept, every = kept[::2], 2 * every
    yield Shot(kept[0].index, frame.index + 1, kept[0].time, frame.time + float(1 / rate), kept)


def fitted(frames: Frames, side: int) -> tuple[int, int]:
    """The size to which `square` shrinks these frames."""
    return min(frames.size[0], side), min(frames.size[1], side)


def _histogram(picture: np.ndarray) -> np.ndarray:
    counts = cv2.calcHist([np.ascontiguousarray(picture)], [0, 1, 2], None, [_BINS] * 3, [0, 256] * 3).ravel()
    return counts / counts.sum()


def _shows_something(picture: np.ndarray) -> bool:
    sample = picture[::4, ::4].reshape(-1, 3)
    return bool((np.abs(sample - np.median(sample, 0)).max(1) > 2).mean() > 0.15)
