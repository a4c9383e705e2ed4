"""Short synthetic takes through many cameras, to train a video denoiser on."""

import dataclasses
from typing import Any

import cv2
import numpy as np

from lutbench.colour.codes import to_dtype
from lutbench.data.compression import CompressedFrames
from lutbench.data.darkening import DarkenedFrames
from lutbench.data.derived import WholeFrames, read_all
from lutbench.data.synthetic import Darkened, Range
from lutbench.media import Frames


class Takes(Darkened):
    """Synthetic dark takes, cut from well-lit videos at many scales or animated from photos, and then encoded.

    Args:
        frames: Frames in a take.
        size: Its height and width.
        white_electrons: Electrons at white after darkening, drawn on a logarithmic scale in place of `full_well`.
        crf: x264's rate factor.
        uncompressed: The share of takes that skip H.264.
    """

    def __init__(
        self,
        *,
        frames: int = 10,
        size: tuple[int, int] = (256, 320),
        white_electrons: Range = (60.0, 2000.0),
        crf: Range = (12.0, 28.0),
        uncompressed: float = 0.15,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.frames, self.size, self.white_electrons = frames, size, white_electrons
        self.crf, self.uncompressed = crf, uncompressed
        self.name = f"synthetic: dark takes from {self.root.resolve().name}"

    def pair(self, original: Frames, seed: list[int]) -> tuple[Frames, Frames]:
        rng, exposure = np.random.default_rng([*seed, 0, 1]), self.exposure(seed)
        electrons = np.exp(rng.uniform(*np.log(self.white_electrons)))
        exposure = dataclasses.replace(exposure, full_well=electrons * 2**exposure.stops)
        take = _Take(original, self.frames, self.size, [*seed, 0, 2])
        dark: Frames = DarkenedFrames(take, exposure, seed)
        if rng.random() >= self.uncompressed:
            preset = str(rng.choice(["ultrafast", "veryfast", "veryfast", "fast"]))
            dark = CompressedFrames(dark, rng.triangular(self.crf[0], *self.crf), preset, rng.random() < 0.4)
        return dark, take


class _Take(WholeFrames):
    def __init__(self, original: Frames, length: int, size: tuple[int, int], seed: list[int]) -> None:
        super().__init__(length, size)
        self.original, self.seed = original, seed

    def make(self) -> np.ndarray:
        rng, whole = np.random.default_rng(self.seed), read_all(self.original)
        if len(whole) >= len(self):
            start = rng.integers(len(whole) - len(self) + 1)
            frames = self._filmed(whole[start : start + len(self)][:: rng.choice([-1, 1])], rng, 0)
        else:
            stills = whole[[0] * len(self)]
            frames = self._filmed(stills, rng, rng.choice([0, 0, 0.3, 1.5, 4]))
            frames = _crossed(frames, self._filmed(stills[:, ::-1], rng, 0)[0], rng)
        return to_dtype(frames, np.uint8)

    def _filmed(self, frames: np.ndarray, rng: np.random.Generator, speed: float) -> np.ndarray:
        """A window on the frames, at a random scale, that drifts and turns at about `speed` pixels a frame."""
        window, whole = np.array(self.size[::-1]), np.array(frames.shape[2:0:-1])
        scale = max(np.exp(rng.uniform(-0.5, 0.5)), *(window + 1) / whole)
        corner, drift = rng.uniform(0, whole * scale - window), speed * rng.standard_normal(4)
        how = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
        results = []
        for index, frame in enumerate(frames):
            right, down, turn, zoom = index * drift
            matrix = cv2.getRotationMatrix2D(tuple(corner + window / 2), turn / 10, 1 + zoom / 600)
            matrix[:, 2] += np.array([right, down]) - corner.round()
            scaled = cv2.resize(np.ascontiguousarray(frame), None, fx=scale, fy=scale, interpolation=how)
            flags = cv2.INTER_CUBIC if speed else cv2.INTER_NEAREST
            results.append(cv2.warpAffine(scaled, matrix, tuple(window), None, flags, cv2.BORDER_REFLECT))
        return np.stack(results)


def _crossed(frames: np.ndarray, texture: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The frames with a few things moving in front, which teach a denoiser to leave no trails."""
    height, width = texture.shape[:2]
    for _ in range(rng.integers(4)):
        mask = np.zeros((height, width), np.uint8)
        centre, axes = rng.integers((width, height)).tolist(), rng.integers((3, 10), (40, 70)).tolist()
        cv2.ellipse(mask, centre, axes, rng.uniform(0, 180), 0, 360, 255, -1, cv2.LINE_AA)
        thing, step = cv2.merge([texture, mask]), rng.choice([2, 6, 14]) * rng.standard_normal(2)
        for index, frame in enumerate(frames):
            moved = cv2.warpAffine(thing, np.c_[np.eye(2), (index - len(frames) / 2) * step], (width, height))
            cover = moved[..., 3] / np.float32(255)
            frame[...] = cv2.blendLinear(np.ascontiguousarray(moved[..., :3]), frame, cover, 1 - cover)
    return frames
