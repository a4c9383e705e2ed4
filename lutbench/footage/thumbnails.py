"""Small copies of frames."""

import cv2
import numpy as np

SAMPLES_PER_CELL = 4
"""A sampled thumbnail's pixel is the mean of this many samples each way, so its cost and noise ignore the size."""


def resized(picture: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """An `(H, W, ...)` picture at `(height, width)`, each pixel the mean of those that it covers."""
    return cv2.resize(picture, size[::-1], interpolation=cv2.INTER_AREA)


def within(size: tuple[int, ...], side: int) -> tuple[int, int]:
    """A height and width, each cut down to `side`."""
    return min(size[0], side), min(size[1], side)


def sampled(picture: np.ndarray, side: int) -> np.ndarray:
    """An `(H, W, ...)` picture as `side` x `side` float32 codes, from a few samples for each pixel."""
    samples = cv2.resize(picture, (SAMPLES_PER_CELL * side,) * 2, interpolation=cv2.INTER_NEAREST_EXACT)
    # The mean is taken in floats, since dark frames use only a few codes.
    return resized(samples.astype(np.float32), (side, side))
