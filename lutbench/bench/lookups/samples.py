"""Frames, (H, W, 3) float32 in [0, 1], and a LUT to time."""

from importlib import resources
from pathlib import Path

import numpy as np
from PIL import Image

from lutbench.lut import LUT, read_lut

PHOTOS = (("astronaut.png", "coffee.png"), ("motorcycle_left.png", "chelsea.png"))
GRAIN = 1.5 / 255


def frame(content: str, width: int, height: int, image: Path | None = None) -> np.ndarray:
    """Noise is the worst case for caches; a dark frame, which falls in few cells, is the worst for gradients."""
    if content == "noise":
        return np.random.default_rng(0).random((height, width, 3), np.float32)
    return _natural(width, height, image) / (16 if content == "dark" else 1)


def _natural(width: int, height: int, image: Path | None) -> np.ndarray:
    """An image resized, or four of scikit-image's photos. Enlarging alone would be too kind to caches."""
    if image:
        return _resized(image, width, height)
    folder = Path(str(resources.files("skimage"))) / "data"
    rows = [np.hstack([_resized(folder / name, width // 2, height // 2) for name in row]) for row in PHOTOS]
    grain = np.random.default_rng(0).standard_normal((height, width, 3), np.float32)
    return (np.vstack(rows) + GRAIN * grain).clip(0, 1)


def grade(path: Path | None = None) -> LUT:
    """One plain cube: a file's, or more contrast with the channels mixed unevenly."""
    if path:
        return read_lut(path).resample()
    mixing = np.array([[0.85, 0.1, 0.05], [0.05, 0.9, 0.05], [0.02, 0.18, 0.8]])
    mixed = np.tensordot(mixing, LUT.identity(33).to_table(), axes=1)
    return LUT.from_table(mixed - 0.08 * np.sin(2 * np.pi * mixed))


def _resized(path: Path, width: int, height: int) -> np.ndarray:
    with Image.open(path) as image:
        return np.asarray(image.convert("RGB").resize((width, height)), np.float32) / 255
