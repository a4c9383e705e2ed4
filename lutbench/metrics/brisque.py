"""BRISQUE: a regression from whole-picture scene statistics to opinion scores. Needs no reference."""

from pathlib import Path

import numpy as np

from lutbench.assets import ASSETS
from lutbench.metrics.base import NotAvailable
from lutbench.metrics.niqe import BlindMetric
from lutbench.metrics.scene_statistics import (
    AsymmetricFit,
    fit_symmetric,
    halve,
    neighbour_products,
    normalise,
)

_FEATURES = 36
_SMALLEST_SIDE = 16


class BRISQUE(BlindMetric):
    """BRISQUE with LIVE's official model, which is downloaded on first use."""

    key = "brisque"
    definition = "LIVE's model, grey luma"

    def __init__(self) -> None:
        super().__init__()
        self._regressor = _Regressor(ASSETS["brisque_model"].path(), ASSETS["brisque_range"].path())

    def score_levels(self, levels: np.ndarray, visible: np.ndarray | None) -> float:
        if visible is not None:
            raise NotAvailable("needs a whole rectangle, and the picture has transparent parts")
        height, width = levels.shape
        if min(height, width) < _SMALLEST_SIDE:
            raise NotAvailable(f"{width}x{height} is too small: needs {_SMALLEST_SIDE} pixels a side")
        if levels.min() == levels.max():
            return np.nan
        return self._regressor(np.array([*_features(levels), *_features(halve(levels))]))


def _features(image: np.ndarray) -> list[float]:
    coefficients, _ = normalise(image, zero_padding=True)
    features = list(fit_symmetric(coefficients))
    for fit in map(AsymmetricFit, neighbour_products(coefficients[None])):
        features += [fit.shape[0], fit.mean[0], fit.left_deviation[0] ** 2, fit.right_deviation[0] ** 2]
    return features


class _Regressor:
    """A libsvm support-vector regressor with an RBF kernel, and the ranges that scale its input."""

    def __init__(self, model: Path, ranges: Path) -> None:
        lines = model.read_text(encoding="ascii").splitlines()
        header = dict(line.split(maxsplit=1) for line in lines[: lines.index("SV")])
        self.gamma, self.rho = float(header["gamma"]), float(header["rho"])
        rows = [line.split() for line in lines[lines.index("SV") + 1 :]]
        self.weights = np.array([float(row[0]) for row in rows])
        self.vectors = np.zeros((len(rows), _FEATURES))
        for vector, row in zip(self.vectors, rows, strict=True):
            for index, value in (entry.split(":") for entry in row[1:]):
                vector[int(index) - 1] = float(value)
        _, self.low, self.high = np.loadtxt(ranges, skiprows=2, unpack=True)

    def __call__(self, features: np.ndarray) -> float:
        scaled = 2 * (features - self.low) / (self.high - self.low) - 1
        return float(self.weights @ np.exp(-self.gamma * np.square(self.vectors - scaled).sum(axis=1)) - self.rho)
