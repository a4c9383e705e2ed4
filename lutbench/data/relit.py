"""Synthetic scenes that are not evenly dark: backlit and staged subjects, nights with empty skies, lamps and logos."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np

from lutbench.colour.codes import to_dtype, to_unit
from lutbench.data.base import Split
from lutbench.data.darkening import Exposure
from lutbench.data.derived import DerivedFrames, WholeFrames, read_all
from lutbench.data.synthetic import Darkened
from lutbench.footage.thumbnails import resized
from lutbench.media import Frames, open_frames

_CODES_PER_STOP = 1 / 2.2  # as a power of two


class Relit(Darkened):
    """Synthetic pairs from well-lit photos, with targets that say what to lift and what to leave.

    Args:
        least_level: Photos whose mean is under this, in 8-bit codes, are not well lit, and are left out.
        backlit: The share of pairs with a subject in shadow, to be lifted, against a bright background, to be kept.
        night: The share with pools of light under an empty sky, which is to stay dark.
        staged: The share with a subject against a black background, which is to stay black.
        lamps: The share with lights that are white in both.
        logos: The share with captions and coloured logos that are the same in both.
    """

    def __init__(
        self,
        *,
        least_level: float = 0.0,
        backlit: float = 0.0,
        night: float = 0.0,
        staged: float = 0.0,
        lamps: float = 0.0,
        logos: float = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.least_level = least_level
        self.shares = backlit, night, lamps, logos, staged
        self.name = f"synthetic: relit {self.root.resolve().name}"

    def originals(self, split: Split) -> dict[str, Path]:
        photos = super().originals(split)
        return {name: path for name, path in photos.items() if _level(path) >= self.least_level}

    def pair(self, original: Frames, seed: list[int]) -> tuple[Frames, Frames]:
        scene = _Scene(original, self.exposure(seed), self.shares, seed)
        return _Side(scene, 0), _Side(scene, 1)


def _level(path: Path) -> float:
    return 255 * float(to_unit(open_frames(path).read(0, 1)[0, ::4, ::4]).mean())


class _Scene(WholeFrames):
    """The input and the target, as two frames."""

    def __init__(self, original: Frames, exposure: Exposure, shares: tuple[float, ...], seed: list[int]) -> None:
        super().__init__(2, original.size)
        self.original, self.exposure, self.shares, self.seed = original, exposure, shares, seed

    def make(self) -> np.ndarray:
        rng = np.random.default_rng([*self.seed, 0, 3])
        backlit, night, lamps, logos, staged = rng.random(5) < self.shares
        scene = target = to_unit(read_all(self.original)[0])
        if backlit:
            scene, target = _backlit(target, rng)
        elif night:
            scene, target = _night(target, rng)
        elif staged:
            scene = target = _staged(target, rng)
        pair = [to_unit(self.exposure.capture(scene, rng)), target]
        if lamps:
            glow = _lamps(self.size, rng)
            pair = [np.sqrt(picture**2 + glow) for picture in pair]
        frames = to_dtype(np.stack(pair).clip(0, 1), np.uint8)
        if logos:
            _add_logo(frames, rng)
        return frames


class _Side(DerivedFrames):
    def __init__(self, scene: _Scene, index: int) -> None:
        super().__init__(scene)
        self.index = index

    def __len__(self) -> int:
        return 1

    def read(self, start: int, count: int) -> np.ndarray:
        self.check_range(start, count)
        return self.original.read(self.index, 1)


def _field(size: tuple[int, ...], cells: int, rng: np.random.Generator) -> np.ndarray:
    """Smooth `(H, W, 1)` noise of about unit spread."""
    return cv2.resize(rng.standard_normal((cells, cells), np.float32), size[1::-1], interpolation=cv2.INTER_CUBIC)[
        ..., None
    ]


def _subject(size: tuple[int, ...], scale: float, row: float, sharpness: float, rng: np.random.Generator) -> np.ndarray:
    """A rough oval, `(H, W, 1)`, that is 1 inside and 0 outside."""
    down, across = np.ogrid[0 : 1 : size[0] * 1j, 0 : 1 : size[1] * 1j]
    reach = np.hypot((across - rng.uniform(0.3, 0.7)) / rng.uniform(0.2, 0.6), (down - row) / rng.uniform(0.45, 0.8))
    return (sharpness * (1 - reach[..., None] / scale + 0.15 * _field(size, 6, rng))).clip(0, 1).astype(np.float32)


def _staged(picture: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    subject = _subject(picture.shape, rng.uniform(0.4, 1), rng.uniform(0.3, 0.7), rng.choice([3, 30]), rng)
    return picture * np.maximum(subject, np.float32(rng.uniform(-0.02, 0.04)))


def _backlit(picture: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    subject = _subject(picture.shape, 1, 0.75, 30, rng)
    behind = cv2.GaussianBlur(picture[::-1, ::-1], (0, 0), rng.uniform(0.5, 5))
    behind = (1 - (1 - behind) * np.float32(rng.uniform(0.15, 0.6))) * np.float32(rng.uniform(0.85, 1))
    stops = rng.uniform(1.5, 4)
    scene, target = (picture * np.float32(2 ** (-under * _CODES_PER_STOP)) for under in (stops, 0.15 * stops))
    return behind + subject * (scene - behind), behind + subject * (target - behind)


def _night(picture: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    down = np.linspace(0, 1, len(picture), dtype=np.float32)[:, None, None]
    edge, sharpness = np.float32(rng.uniform(-0.3, 0.6)), np.float32(rng.choice([4, 10, 40]))
    ground = (sharpness * (down - edge + 0.12 * _field(picture.shape, 7, rng))).clip(0, 1)
    glow = np.float32(rng.uniform(0, 0.16)) * (0.7 + 0.6 * down) * 1.2 ** _field(picture.shape, 3, rng)
    # A sensor gives an empty sky a tint that is not there.
    tint = rng.uniform(0.5, 1.5, 3).astype(np.float32)
    shade = np.float32(rng.uniform(0.6, 1.8) * _CODES_PER_STOP) * (_field(picture.shape, 4, rng) - 1).clip(max=0)
    cast = np.array([1, 0.85, 0.6], np.float32) ** np.float32(rng.choice([-0.6, 0, 0, 0.5, 1, 2]))
    lit = picture ** np.float32(rng.uniform(1, 1.4)) * cast / cast.max()
    scene, target = (lit * 2 ** (shade * kept) for kept in (1, 0.55))
    return glow * tint + ground * (scene - glow * tint), glow * tint**0.2 + ground * (target - glow * tint**0.2)


def _lamps(size: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    """Their light with its glow, `(H, W, 3)`, as the square of a code value."""
    light = np.zeros((*size, 3), np.float32)
    for _ in range(rng.integers(1, 9)):
        colour = rng.uniform(0.3, 3) * np.array(
            [(1, 1, 1), (1, 0.7, 0.3), (1, 0.05, 0.03), (0.6, 0.8, 1)][rng.integers(4)]
        )
        axes = np.ceil(min(size) * 0.05 * rng.random(2) ** 2).astype(int).tolist()
        cv2.ellipse(light, rng.integers(size[::-1]).tolist(), axes, 0, 0, 360, colour.tolist(), -1)
    glow = cv2.GaussianBlur(resized(light, (64, 64)), (0, 0), 2)
    return light + np.float32(rng.uniform(0, 0.15)) * cv2.resize(glow, size[::-1])


def _add_logo(frames: np.ndarray, rng: np.random.Generator) -> None:
    height, width = frames.shape[1:3]
    left, top = rng.integers((width * 3 // 4, height * 7 // 8)).tolist()
    box = (left, top, *rng.integers((2, 2), (width // 4 + 3, height // 8 + 3)).tolist())
    colour, caption = (
        (rng.permutation([220, 30, int(rng.integers(256))])).tolist(),
        "".join(rng.choice(list("aehnorst "), 18)),
    )
    for frame in frames:
        cv2.rectangle(frame, box, colour, -1)
        cv2.putText(frame, caption, (width // 6, height * 9 // 10), cv2.FONT_HERSHEY_SIMPLEX, width / 500, (235,) * 3)
