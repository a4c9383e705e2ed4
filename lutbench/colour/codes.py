"""Moving between integer code values and the unit range."""

import numpy as np
from numpy.typing import DTypeLike


def to_unit(values: np.ndarray) -> np.ndarray:
    """uint8 or uint16 codes as float32 in [0, 1]. Floats keep their values."""
    if values.dtype.kind == "f":
        return values.astype(np.float32, copy=False)
    return values.astype(np.float32) / np.float32(np.iinfo(values.dtype).max)


def to_dtype(values: np.ndarray, dtype: DTypeLike) -> np.ndarray:
    """The same picture as uint8, uint16 or float. Only quantising clips."""
    dtype = np.dtype(dtype)
    if values.dtype == dtype:
        return values
    if values.dtype == np.uint8 and dtype == np.uint16:
        return values * np.uint16(257)
    unit = to_unit(values)
    if dtype.kind == "f":
        return unit.astype(dtype, copy=False)
    # fmax, unlike clip, turns NaN into 0.
    return (np.fmin(np.fmax(unit, 0), 1) * np.float32(np.iinfo(dtype.name).max) + np.float32(0.5)).astype(dtype)


def lattice(size: int) -> np.ndarray:
    """The RGB colours at the points of a cube: (size, size, size, 3) float32, axes [b, g, r, channel]."""
    ramp = np.linspace(0, 1, size, dtype=np.float32)
    blue, green, red = np.meshgrid(ramp, ramp, ramp, indexing="ij", copy=False)
    return np.stack([red, green, blue], axis=-1)
