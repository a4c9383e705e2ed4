"""A colour cube in the form that the kernels take."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from lutbench.colour.codes import to_dtype, to_unit

Interpolation = Literal["trilinear", "tetrahedral"]
_CHUNK = 1 << 15


@dataclass(frozen=True, eq=False)
class Lookup:
    """`table` is (3, D, D, D) float32, axes [channel, b, g, r], over the unit cube."""

    table: np.ndarray
    interpolation: Interpolation = "trilinear"

    def apply(self, rgb: np.ndarray) -> np.ndarray:
        pixels = rgb.reshape(-1, 3)
        out = np.empty_like(pixels)
        size = self.table.shape[-1]
        rows = np.ascontiguousarray(self.table.reshape(3, -1).T)
        steps = np.array([1, size, size * size])
        for start in range(0, len(pixels), _CHUNK):
            position = np.fmin(np.fmax(to_unit(pixels[start : start + _CHUNK]), 0), 1) * (size - 1)
            cell = np.minimum(np.floor(position), size - 2)
            out[start : start + _CHUNK] = to_dtype(
                _trilinear(rows, cell.astype(np.intp) @ steps, position - cell, steps), rgb.dtype
            )
        return out.reshape(rgb.shape)


def _trilinear(rows: np.ndarray, corner: np.ndarray, fraction: np.ndarray, steps: np.ndarray) -> np.ndarray:
    if not len(steps):
        return rows.take(corner, axis=0)
    low, high = (_trilinear(rows, at, fraction[:, 1:], steps[1:]) for at in (corner, corner + steps[0]))
    return low + (high - low) * fraction[:, :1]
