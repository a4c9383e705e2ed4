"""NIQE: the distance of a picture's patch statistics from those of pristine photos. Needs no reference."""

import hashlib
from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from lutbench.assets import ASSETS
from lutbench.errors import LutbenchError
from lutbench.metrics.base import Metric, NotAvailable, Window
from lutbench.metrics.luma import Luma, luma_levels
from lutbench.metrics.scene_statistics import AsymmetricFit, halve, neighbour_products, normalise

PATCH = 96
FEATURES = 36
MODEL_VERSION = 1
SHIPPED_MODEL = Path(__file__).with_name("niqe_fitted.npz")

_SHARP_SHARE = 0.75


@dataclass(frozen=True)
class PristineModel:
    """The mean `(36,)` and covariance `(36, 36)` of the features of sharp, undistorted patches."""

    mean: np.ndarray
    covariance: np.ndarray

    @classmethod
    def fit(cls, images: Iterable[Tensor]) -> "PristineModel":
        """Fit to `(3, H, W)` images in [0, 1], from the patches at least 0.75 as sharp as each one's best."""
        chosen = [np.empty((0, FEATURES))]
        for image in images:
            if min(image.shape[1:]) >= PATCH:
                features, sharpness = patch_features(luma_levels(image).double().numpy())
                chosen.append(_complete(features[sharpness > _SHARP_SHARE * sharpness.max()]))
        patches = np.concatenate(chosen)
        if len(patches) <= FEATURES:
            raise LutbenchError(
                f"a NIQE model needs over {FEATURES} sharp {PATCH}x{PATCH} patches; these images have {len(patches)}"
            )
        return cls(patches.mean(axis=0), np.cov(patches, rowvar=False))

    @classmethod
    def load(cls, path: Path) -> "PristineModel":
        try:
            with np.load(path) as stored:
                if stored["version"] > MODEL_VERSION:
                    raise LutbenchError(f"{path} was written by a newer lutbench")
                return cls(stored["mean"].reshape(FEATURES), stored["covariance"].reshape(FEATURES, FEATURES))
        except (LutbenchError, FileNotFoundError):
            raise
        except Exception as error:  # NumPy, zipfile and zlib each raise their own.
            raise LutbenchError(f"{path} is not a NIQE model made by `lutbench score --fit_niqe`") from error

    def save(self, path: Path) -> None:
        with path.open("wb") as file:
            np.savez(file, version=MODEL_VERSION, mean=self.mean, covariance=self.covariance)

    def distance(self, levels: np.ndarray, visible: np.ndarray | None = None) -> float:
        """The NIQE of `(H, W)` float64 luma levels, over the patches that are wholly visible."""
        height, width = levels.shape
        if (height // PATCH) * (width // PATCH) < 2:
            raise NotAvailable(f"{width}x{height} is too small: needs two {PATCH}x{PATCH} patches")
        features, _ = patch_features(levels)
        if visible is not None:
            patches = visible[: height // PATCH * PATCH, : width // PATCH * PATCH].reshape(
                height // PATCH, PATCH, -1, PATCH
            )
            if len(features := features[patches.all(axis=(1, 3)).ravel()]) < 2:
                raise NotAvailable(f"needs two {PATCH}x{PATCH} patches with no transparent pixel")
        complete = _complete(features)
        if len(complete) < 2:
            return np.nan
        offset = self.mean - np.nanmean(features, axis=0)
        covariance = (self.covariance + np.cov(complete, rowvar=False)) / 2
        return float(np.sqrt(offset @ np.linalg.pinv(covariance, hermitian=True) @ offset))


def patch_features(levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The features `(N, 36)` and sharpness `(N,)` of the whole patches of `(H, W)` float64 luma levels."""
    image = np.ascontiguousarray(levels[: len(levels) // PATCH * PATCH, : levels.shape[1] // PATCH * PATCH])
    fine, sharpness = _features_at_scale(image, PATCH)
    coarse, _ = _features_at_scale(halve(image), PATCH // 2)
    return np.hstack([fine, coarse]), sharpness


def _features_at_scale(image: np.ndarray, side: int) -> tuple[np.ndarray, np.ndarray]:
    features, sharpness = [], []
    # One row of patches at a time stays in cache. The filter reaches three pixels beyond it.
    for top in range(0, len(image), side):
        above = min(top, 3)
        planes = normalise(image[top - above : top + side + 3], zero_padding=False)
        patches, deviation = (
            np.ascontiguousarray(plane[above : above + side].reshape(side, -1, side).swapaxes(0, 1)) for plane in planes
        )
        fit = AsymmetricFit(patches)
        columns = [fit.shape, (fit.left_scale + fit.right_scale) / 2]
        for fit in map(AsymmetricFit, neighbour_products(patches)):
            columns += [fit.shape, fit.mean, fit.left_scale, fit.right_scale]
        features.append(np.stack(columns, axis=1))
        sharpness.append(deviation.mean(axis=(1, 2)))
    return np.concatenate(features), np.concatenate(sharpness)


def _complete(features: np.ndarray) -> np.ndarray:
    return features[np.isfinite(features).all(axis=1)]


class BlindMetric(Metric):
    """A score of each frame's luma alone. Flat frames, as in a fade to black, have none and are counted."""

    higher_is_better = False
    luma: Luma = "grey"
    flat_frames = 0
    _why_empty = "the picture is flat"

    @abstractmethod
    def score_levels(self, levels: np.ndarray, visible: np.ndarray | None) -> float:
        """The score of `(H, W)` float64 luma levels, or NaN if the frame is flat."""

    def measure(self, window: Window) -> Tensor:
        frames = (luma_levels(frame, self.luma).cpu().double().numpy() for frame in window.output)
        visible = None if window.visible is None else window.visible.cpu().numpy()
        scores = torch.tensor([self.score_levels(levels, visible) for levels in frames], dtype=torch.float64)
        self.flat_frames += int(scores.isnan().sum())
        return scores[~scores.isnan()]

    def details(self) -> dict[str, float]:
        return {"flat_frames": self.flat_frames} if self.flat_frames else {}

    def reset(self) -> None:
        super().reset()
        self.flat_frames = 0


class NIQE(BlindMetric):
    """NIQE with LIVE's official pristine model, which is downloaded on first use.

    Args:
        luma: `grey` is MATLAB's rgb2gray, as in LIVE's script; `ycbcr` is the Y of YCbCr.
    """

    key = "niqe"
    variants: ClassVar[dict[str, dict[str, Any]]] = {"niqe_ycbcr": {"luma": "ycbcr"}}

    def __init__(self, luma: Luma = "grey") -> None:
        from scipy.io import loadmat

        super().__init__()
        self.luma = luma
        self.key = "niqe" if luma == "grey" else f"niqe_{luma}"
        self.definition = f"LIVE's model, {luma} luma"
        stored = loadmat(ASSETS["niqe"].path())
        self.pristine = PristineModel(stored["mu_prisparam"].ravel(), stored["cov_prisparam"])

    def score_levels(self, levels: np.ndarray, visible: np.ndarray | None) -> float:
        return self.pristine.distance(levels, visible)


class FittedNIQE(BlindMetric):
    """NIQE with a pristine model fitted by lutbench. Needs no network; not comparable with published NIQE.

    Args:
        model: A file made by `lutbench score FOLDER --fit_niqe FILE`, in place of the shipped one.
    """

    key = "niqe_fitted"

    def __init__(self, model: Path | None = None) -> None:
        super().__init__()
        self.pristine = PristineModel.load(model or SHIPPED_MODEL)
        digest = hashlib.sha256(self.pristine.mean.tobytes()).hexdigest()[:8]
        self.definition = f"fitted model {digest}, grey luma"

    def score_levels(self, levels: np.ndarray, visible: np.ndarray | None) -> float:
        return self.pristine.distance(levels, visible)
