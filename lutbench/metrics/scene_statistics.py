"""The natural-scene statistics that NIQE and BRISQUE share (Mittal, Moorthy, Soundararajan and Bovik)."""

import functools
import math

import numpy as np

SHAPES = np.arange(200, 10_001) / 1000
"""The shapes among which a generalised Gaussian is fitted."""

_NEIGHBOURS = ((0, 1), (1, 0), (1, 1), (1, -1))


def normalise(image: np.ndarray, *, zero_padding: bool) -> tuple[np.ndarray, np.ndarray]:
    """The MSCN coefficients of `(H, W)` float64 levels, as float32, and the local deviation."""
    import cv2

    border = cv2.BORDER_CONSTANT if zero_padding else cv2.BORDER_REPLICATE
    taps = cv2.getGaussianKernel(7, 7 / 6)
    mean: np.ndarray = cv2.sepFilter2D(image, -1, taps, taps, borderType=border)
    variance: np.ndarray = cv2.sepFilter2D(image * image, -1, taps, taps, borderType=border)
    variance -= mean * mean
    deviation = np.sqrt(np.abs(variance, dtype=np.float32))
    # Where the picture is flat only rounding error remains, yet the fits count coefficients by sign.
    # Fixing that sign makes the score the same on every processor.
    mean += 1e-9
    contrast = (image - mean).astype(np.float32)
    return contrast / (deviation + 1), deviation


def halve(image: np.ndarray) -> np.ndarray:
    """MATLAB's `imresize(image, 0.5)`: antialiased bicubic, with mirrored borders."""
    import cv2

    taps = np.array([-3, -9, 29, 111, 111, 29, -9, -3]) / 256
    smooth = cv2.sepFilter2D(image, -1, taps, taps, anchor=(3, 3), borderType=cv2.BORDER_REFLECT)
    return np.ascontiguousarray(smooth[::2, ::2])


def neighbour_products(patches: np.ndarray) -> list[np.ndarray]:
    """Each coefficient of `(N, h, w)` times its neighbour in four directions, wrapping at the edges."""
    return [patches * np.roll(patches, shift, axis=(1, 2)) for shift in _NEIGHBOURS]


def fit_symmetric(values: np.ndarray) -> tuple[float, float]:
    """The shape and variance of a generalised Gaussian with zero mean."""
    variance = np.square(values).mean(dtype=np.float64)
    ratio = variance / np.abs(values).mean(dtype=np.float64) ** 2
    return float(SHAPES[np.abs(1 / _tables()[0] - ratio).argmin()]), float(variance)


class AsymmetricFit:
    """One asymmetric generalised Gaussian for each of `(N, h, w)` patches. Attributes are `(N,)`.

    A side with no values has NaN for its deviation and scale, and the shape is then the least of `SHAPES`.
    """

    def __init__(self, patches: np.ndarray) -> None:
        below, above = np.minimum(patches, 0), np.maximum(patches, 0)
        power_below, power_above = (_total(np.einsum("nhw,nhw->nh", side, side)) for side in (below, above))
        magnitude = _total(np.einsum("nhw->nh", above)) - _total(np.einsum("nhw->nh", below))
        with np.errstate(divide="ignore", invalid="ignore"):
            self.left_deviation = np.sqrt(power_below / [np.count_nonzero(side) for side in patches < 0])
            self.right_deviation = np.sqrt(power_above / [np.count_nonzero(side) for side in patches > 0])
            skew = self.left_deviation / self.right_deviation
            ratio = magnitude**2 / (patches[0].size * (power_below + power_above))
            ratio *= (skew**3 + 1) * (skew + 1) / (skew**2 + 1) ** 2

        ratios, scale_per_deviation, mean_per_scale = _tables()
        nearest = np.searchsorted((ratios[:-1] + ratios[1:]) / 2, np.nan_to_num(ratio))
        self.shape = SHAPES[nearest]
        self.left_scale = self.left_deviation * scale_per_deviation[nearest]
        self.right_scale = self.right_deviation * scale_per_deviation[nearest]
        self.mean = (self.right_scale - self.left_scale) * mean_per_scale[nearest]


def _total(row_sums: np.ndarray) -> np.ndarray:
    return row_sums.sum(axis=1, dtype=np.float64)


@functools.cache
def _tables() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each shape: E|x|^2 / E[x^2], which rises with it; scale over deviation; mean over scale."""
    one, two, three = (np.array([math.gamma(n / shape) for shape in SHAPES]) for n in (1, 2, 3))
    return two * two / (one * three), np.sqrt(one / three), two / one
