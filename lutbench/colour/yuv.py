"""What YUV code values mean (ITU-T H.273)."""

import numpy as np

from lutbench.errors import LutbenchError

RGB, BT709, BT601, BT2020 = 0, 1, 6, 9  # matrix coefficients

# The weights of red and blue in luma.
_LUMA_WEIGHTS = {
    BT709: (0.2126, 0.0722),
    4: (0.30, 0.11),
    5: (0.299, 0.114),
    BT601: (0.299, 0.114),
    7: (0.212, 0.087),
    BT2020: (0.2627, 0.0593),
}
_YCGCO = 8


def to_rgb_affine(matrix: int, full_range: bool, bits: int) -> np.ndarray:
    """The (3, 4) map from code values (Y, U, V, 1) to RGB in [0, 1]. Planar RGB is stored as G, B, R."""
    top, step = 2**bits - 1, 2 ** (bits - 8)
    if matrix == RGB:
        return np.array([[0, 0, 1, 0], [1, 0, 0, 0], [0, 1, 0, 0]]) / top
    if matrix == _YCGCO:
        to_yuv = np.array([[1, 2, 1], [-1, 2, -1], [2, 0, -2]]) / 4
    elif matrix in _LUMA_WEIGHTS:
        red, blue = _LUMA_WEIGHTS[matrix]
        luma = np.array([red, 1 - red - blue, blue])
        to_yuv = np.array([luma, ([0, 0, 1] - luma) / (2 - 2 * blue), ([1, 0, 0] - luma) / (2 - 2 * red)])
    else:
        raise LutbenchError(f"colour matrix {matrix} (ITU-T H.273) is not supported")
    span = np.array([top] * 3 if full_range else [219 * step, 224 * step, 224 * step])
    zero = np.array([0 if full_range else 16 * step, 128 * step, 128 * step])
    linear = np.linalg.inv(to_yuv) / span
    return np.column_stack([linear, -linear @ zero])


def from_rgb_affine(matrix: int, full_range: bool, bits: int) -> np.ndarray:
    """The (3, 4) map from (R, G, B, 1) in [0, 1] to code values."""
    return np.linalg.inv(np.vstack([to_rgb_affine(matrix, full_range, bits), [0, 0, 0, 1]]))[:3]
