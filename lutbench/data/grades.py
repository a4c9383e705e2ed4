"""Synthetic style transfer with a right answer: the style is one photo under a grade, the target another under it."""

import fnmatch
import functools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from PIL import Image

from lutbench.colour.codes import to_dtype, to_unit
from lutbench.data.base import Batch, Clip, Dataset, Split
from lutbench.data.derived import ArrayFrames
from lutbench.data.folders import clips_in, existing_folder, held_out
from lutbench.errors import LutbenchError
from lutbench.lut import LUT, read_lut
from lutbench.media import open_frames, read_rgb
from lutbench.ops.palettes import OPPONENT
from lutbench.ops.resampling import shrink

Grade = Callable[[np.ndarray], np.ndarray]
"""From `(H, W, 3)` float32 colours in [0, 1] to the same."""

_SIDE = 256
_SCORED_SIDE = 16
_OPPONENT = OPPONENT.numpy()
_PRIMARIES = np.eye(3, dtype=np.float32)[None] * 0.5 + 0.25


class CarriedLooks(Dataset):
    """A synthetic test set: each look grades one photo as the style, and an unrelated one as the target.

    Args:
        root: A folder of well-exposed photos.
        looks: A folder of LUT files.
        portraits: A folder of photos to take the contents from instead. The styles still come from `root`.
        count: The number of cases.
    """

    protocol = f"unrelated photos under one look, resized to {_SIDE}x{_SIDE}"

    def __init__(
        self, root: Path, looks: Path, *, portraits: Path | None = None, count: int = 24, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        if count < 1:
            raise ValueError("count must be at least 1")
        self.root, self.looks, self.count = Path(root), Path(looks), count
        self.portraits = None if portraits is None else Path(portraits)
        self.name = f"synthetic: looks carried to {(self.portraits or self.root).resolve().name}"

    def clips(self, split: Split) -> list[Clip]:
        if split != "test":
            return []
        scenes, looks = sorted(clips_in(self.root).values()), _look_files(self.looks)
        rng = np.random.default_rng(0)
        # The portraits' cases follow the scenes' in one stream of random numbers.
        cases = list(_cases(scenes, None, looks, self.count, rng))
        if self.portraits is not None:
            cases = list(_cases(scenes, sorted(clips_in(self.portraits).values()), looks, self.count, rng))
        return _graded_clips(cases)


class RandomGrades(Dataset):
    """Synthetic pre-training: crops of any photos under endless random grades, made from a folder of looks.

    A crop is sampled on a grid of side `crop`. The colours that are scored are not only the content's, so that the
    LUT suits other shots too. Validation and testing are `CarriedLooks` on held-out photos and looks.

    Args:
        root: A folder of photos.
        looks: A folder of LUT files.
        held: Photos to validate on; as many again are kept for testing.
        held_looks: Patterns of the looks to keep out of training, such as `portra*`. By default, a tenth of them.
        same_scene: The share of examples whose content and style are crops of one photo.
        variety: How far the random balance, contrast, saturation and hue take a grade beyond the looks.
        disguise: How far the scenes' own colours are changed, so that a few photos cannot be learned by heart.
        count: The number of cases in validation and in testing.
    """

    protocol = CarriedLooks.protocol

    def __init__(
        self,
        root: Path,
        looks: Path,
        *,
        held: int = 32,
        held_looks: list[str] | None = None,
        same_scene: float = 0.2,
        variety: float = 1.0,
        disguise: float = 1.0,
        count: int = 96,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if min(held - 1, count) < 1 or not 0 <= same_scene <= 1:
            raise ValueError("held must be at least 2, count at least 1, and same_scene between 0 and 1")
        self.root, self.looks, self.held, self.held_looks = Path(root), Path(looks), held, held_looks
        self.same_scene, self.variety, self.disguise, self.count = same_scene, variety, disguise, count
        self.name = f"synthetic: random grades of {self.root.resolve().name}"

    def clips(self, split: Split) -> list[Clip]:
        files = clips_in(self.root)
        if len(files) < 6:
            raise LutbenchError(f"{self.root} needs at least six photos: to train, to validate and to test on")
        kept = held_out(files, 2 * min(self.held, max(len(files) // 10, 2)) / len(files), 0)
        if split == "train":
            return [Clip(name, open_frames(path)) for name, path in files.items() if name not in kept]
        tested = held_out(kept, 0.5, 1)
        scenes = [files[name] for name in sorted(tested if split == "test" else kept - tested)]
        coloured = [path for path in scenes if not _is_grey(to_unit(read_rgb(path)[::8, ::8]))]
        scenes = coloured if len(coloured) > 1 else scenes
        return _graded_clips(list(_cases(scenes, None, self._split_looks()[1], self.count, np.random.default_rng(0))))

    def augment(self, example: Batch, clips: list[Clip], rng: np.random.Generator) -> Batch:
        scene, style = self._scene(clips, rng)
        disguise = _adjustment(rng, self.disguise * np.array([0.01, 0.05, 0.1, 0.15, 0.3, 0]))
        content = other = self._scene(clips, rng)[1]
        if rng.random() < 0.3:
            # A new scene from two; or the same set with another sitter, whose colours are no part of the look.
            rows = rng.integers(self.crop // 2)
            style[:rows] = self._scene(clips, rng)[1][:rows]
        style = disguise(style)
        if rng.random() < 0.06:
            # Night is a fact about the scene, and no part of its look.
            depth, gain = np.float32(rng.uniform(0.5, 2.5)), np.float32(rng.uniform(0.6, 1))
            style = style * style.max(2, keepdims=True) ** depth * gain
        if rng.random() < self.same_scene:
            content = disguise(self._sample(scene, rng))
        if rng.random() < 0.25:
            # A clip's own exposure is no part of the look.
            content = np.minimum(content * np.float32(np.exp(rng.normal(-0.15, 0.25))), 1)
        count = _SCORED_SIDE**2
        scored = np.concatenate([content, other]).reshape(-1, 3)[rng.integers(2 * self.crop**2, size=count)]
        scored[: count // 12] = rng.random((count // 12, 3))
        graded = self._grade(rng)(np.concatenate([scored, style.reshape(-1, 3)])[None])[0]
        source, target, reference, seen = (
            torch.from_numpy(np.ascontiguousarray(pixels.reshape(-1, 3).T)).view(3, 1, side, side)
            for pixels, side in (
                (scored, _SCORED_SIDE),
                (graded[:count], _SCORED_SIDE),
                (np.rint(graded[count:] * 255) / 255, self.crop),
                (content, self.crop),
            )
        )
        if example.thumbnail is not None:
            seen = shrink(seen[None], example.thumbnail.shape[-1])[0]
        return Batch(source, target, reference[:, 0], thumbnail=seen)

    def _scene(self, clips: list[Clip], rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """A photo and a sample of it. One in black and white has a look already, and is passed over."""
        for _ in range(4):
            photo = clips[rng.integers(len(clips))].source.read(0, 1)[0]
            sample = self._sample(photo, rng)
            if not _is_grey(sample[::6, ::6]):
                break
        return photo, sample

    def _sample(self, photo: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        shares = 1 - 0.55 * rng.random(2) ** 1.5
        size = np.maximum(photo.shape[:2] * shares, 1).astype(int)
        (top, left), (height, width) = (rng.random(2) * (photo.shape[:2] - size + 1)).astype(int), size
        crop = photo[top : top + height, left : left + width]
        return to_unit(cv2.resize(crop, (self.crop, self.crop), interpolation=cv2.INTER_NEAREST))

    def _grade(self, rng: np.random.Generator) -> Grade:
        """A random adjustment, then a blend of two looks. Most are mild, and a few as strong as a sunset."""
        looks, odds = self._library
        first, second = (looks[index] for index in np.searchsorted(odds, rng.random(2) * odds[-1]))
        share = np.float32(rng.beta(0.3, 0.3))
        amount = rng.choice([0.3, 1, 3.5], p=[0.5, 0.4, 0.1]) * self.variety
        adjust = _adjustment(rng, amount * np.array([0.05, 0.08, 0.1, 0.15, 0.04, 0.02]))
        strength = np.float32(min(rng.uniform(0, 3), 1))

        def grade(colours: np.ndarray) -> np.ndarray:
            colours = adjust(colours)
            blend = first.apply(colours) * share + second.apply(colours) * (1 - share)
            return (colours + strength * (blend - colours)).clip(0, 1)

        return grade

    @functools.cached_property
    def _library(self) -> tuple[list[LUT], np.ndarray]:
        """The training looks and their cumulative odds, which are lower in a large family and for monochromes."""
        files = self._split_looks()[0]
        looks = [read_lut(path) for path in files]
        families = [tuple(path.stem.split("_")[:2]) for path in files]
        sizes = Counter(families)
        monochrome = [np.ptp(look.apply(_PRIMARIES) @ _OPPONENT[1:].T, axis=1).max() < 0.1 for look in looks]
        odds = [
            sizes[family] ** -0.5 * (0.15 if mono else 1) for family, mono in zip(families, monochrome, strict=True)
        ]
        return looks, np.cumsum(odds)

    def _split_looks(self) -> tuple[list[Path], list[Path]]:
        files = _look_files(self.looks)
        names = [path.stem for path in files]
        if self.held_looks is None:
            kept = held_out(names, 0.1, 0)
        else:
            kept = {name for pattern in self.held_looks for name in fnmatch.filter(names, pattern)}
        if not 0 < len(kept) < len(names):
            raise LutbenchError(f"held_looks must match some of the looks in {self.looks}, but not all (or be null)")
        return [path for path in files if path.stem not in kept], [path for path in files if path.stem in kept]


def _adjustment(rng: np.random.Generator, deviations: np.ndarray) -> Grade:
    """A colourist's controls at random: balance, gamma, contrast, saturation, hue in radians, and a split tone."""
    balance, gamma, contrast, saturation, hue, split = deviations
    warmth, exposure, *rest = rng.normal(size=14)
    # Light varies more from warm to cool than from green to magenta.
    gains = np.exp(balance * (warmth * np.array([1, 0.1, -1.1]) + 0.4 * np.array(rest[:3]) + 0.5 * exposure))
    turn, scale = hue * rest[3], np.exp(saturation * rest[4] / (1 + saturation))
    cosine, sine = scale * np.cos(turn), scale * np.sin(turn)
    matrix = _OPPONENT.T @ np.array([[1, 0, 0], [0, cosine, -sine], [0, sine, cosine]]) @ _OPPONENT
    matrix = (matrix * (gains / gains.max() ** 0.5)[:, None]).astype(np.float32)
    power, bend = np.float32(np.exp(gamma * rest[5])), np.float32(np.clip(2 * contrast * rest[6], -0.9, 0.9))
    lift = np.diag(split * (np.array(rest[7:10]) + rest[10]).clip(-0.5)).astype(np.float32)
    toe = np.concatenate([np.eye(3, dtype=np.float32) - lift, lift.sum(1, keepdims=True)], 1)

    def adjust(colours: np.ndarray) -> np.ndarray:
        colours = cv2.transform(colours, matrix).clip(1e-6, 1) ** power
        return cv2.transform(colours + bend * colours * (1 - colours) * (2 * colours - 1), toe).clip(0, 1)

    return adjust


def _is_grey(picture: np.ndarray) -> bool:
    return bool(np.square(picture @ _OPPONENT[1:].T).mean() < 0.008**2)


def _look_files(folder: Path) -> list[Path]:
    files = sorted(
        path
        for path in existing_folder(folder).iterdir()
        if path.suffix.lower() in (".cube", ".3dl", ".png", ".tif", ".tiff") and not path.name.startswith(".")
    )
    if not files:
        raise LutbenchError(f"{folder} holds no LUT files")
    return files


def _cases(
    scenes: Sequence[Path], faces: Sequence[Path] | None, looks: Sequence[Path], count: int, rng: np.random.Generator
) -> Iterator[tuple[Path, Path, Path]]:
    """Content, style and look."""
    if len(scenes) < 2:
        raise LutbenchError(f"{scenes[0].parent} needs at least two photos")
    for index in range(count):
        first, second = rng.choice(len(scenes), 2, replace=False)
        content = scenes[first] if faces is None else faces[int(rng.integers(len(faces)))]
        yield content, scenes[second], looks[index * len(looks) // count]


def _graded_clips(cases: Sequence[tuple[Path, Path, Path]]) -> list[Clip]:
    @functools.cache
    def square(path: Path) -> np.ndarray:
        picture = Image.fromarray(to_dtype(read_rgb(path), np.uint8))
        return np.array(picture.resize((_SIDE, _SIDE), Image.Resampling.BICUBIC))[None]

    clips, read = [], functools.cache(read_lut)
    for number, (content, style, look) in enumerate(cases):
        pictures = square(content), read(look).apply(square(content)), read(look).apply(square(style))
        clips.append(Clip(f"{number:03}-{content.stem}-{look.stem}", *map(ArrayFrames, pictures)))
    return clips
