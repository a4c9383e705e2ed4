"""One step of a LUT, and its lookup in NumPy for installs without the compiled kernels."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class Stage(NamedTuple):
    """Curves (K, 3) or a cube (D, D, D, 3) with axes [b, g, r, channel]. Input is clamped to `low`..`high`."""

    table: np.ndarray
    low: ArrayLike = (0, 0, 0)
    high: ArrayLike = (1, 1, 1)


def look_up(stage: Stage, pixels: np.ndarray, tetrahedral: bool) -> np.ndarray:
    """(N, 3) float32 colours through one stage. They are clamped to its domain, and NaN reads as `low`."""
    size = len(stage.table)
    low, high = np.asarray([stage.low, stage.high], np.float32)
    position = np.fmin(np.fmax((pixels - low) / (high - low), 0), 1) * (size - 1)
    cell = np.minimum(np.floor(position), size - 2)
    fraction, index = position - cell, cell.astype(np.intp)
    if stage.table.ndim == 2:
        below, above = (np.take_along_axis(stage.table, at, axis=0) for at in (index, index + 1))
        return below + (above - below) * fraction
    steps = np.array([1, size, size * size])
    interpolate = _tetrahedral if tetrahedral else _trilinear
    return interpolate(stage.table.reshape(-1, 3), index @ steps, fraction, steps)


def _trilinear(rows: np.ndarray, corner: np.ndarray, fraction: np.ndarray, steps: np.ndarray) -> np.ndarray:
    if not len(steps):
        return rows.take(corner, axis=0)
    low, high = (_trilinear(rows, at, fraction[:, 1:], steps[1:]) for at in (corner, corner + steps[0]))
    return low + (high - low) * fraction[:, :1]


def _tetrahedral(rows: np.ndarray, corner: np.ndarray, fraction: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Walk from a cell's first corner to its last, along the axes in order of falling fraction."""
    order = np.argsort(-fraction, axis=1)
    result = here = rows.take(corner, axis=0)
    for axis, weight in zip(order.T, np.take_along_axis(fraction, order, axis=1).T, strict=True):
        corner = corner + steps[axis]
        there = rows.take(corner, axis=0)
        result, here = result + (there - here) * weight[:, None], there
    return result
