"""Frames that show nothing."""

import numpy as np

from lutbench.colour.codes import to_unit
from lutbench.footage.thumbnails import resized

BLACK = 1 / 255
"""A frame whose mean is under this is black."""

_SIDE = 32


def is_blank(picture: np.ndarray) -> bool:
    """Whether an `(h, w, 3)` picture, of codes or floats in [0, 1], is one colour but for noise."""
    cells = resized(to_unit(picture), (_SIDE, _SIDE))
    variance = cells.reshape(-1, 3).var(0).sum()
    # Neighbouring cells of a picture resemble each other; those of noise do not.
    roughness = min(np.square(np.diff(cells, axis=axis)).sum(2).mean() for axis in (0, 1))
    return bool(not variance > 3 * (0.25 / 255) ** 2 or roughness > 1.5 * variance)
