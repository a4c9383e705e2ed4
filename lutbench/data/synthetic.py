"""Synthetic pairs: well-lit pictures as targets, and darkened copies as inputs."""

import zlib
from abc import abstractmethod
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from lutbench.data.base import Clip, Dataset, Split
from lutbench.data.darkening import DarkenedFrames, Exposure
from lutbench.data.derived import PannedFrames
from lutbench.data.folders import clips_in, held_out, subfolder, validation_names
from lutbench.errors import unknown
from lutbench.media import Frames, open_frames

Range = tuple[float, float]


class _Synthetic(Dataset):
    """Each setting is a range, from which every darkened copy draws its own value.

    Args:
        stops: Halvings of the light.
        full_well: Electrons collected at white; fewer give more shot noise.
        read_noise: Read noise in electrons.
        grain: Blur of the noise, in pixels.
        black_level: The code value of black: above 0 it is hazy and a little tinted, below 0 shadows are crushed.
        quality: JPEG quality of the inputs; null leaves them uncompressed.
        colour_noise: How much of the noise's colour the camera leaves, from 0 to 1.
        gamma: The power that turns the well-lit picture into light; null is sRGB's curve.
        variants: Darkened copies of each training clip.
        test_variants: Darkened copies of each validation and test clip.
        pan: If clip_length is over 1, stills become clips that move by up to this many pixels a frame.
        split_seed: Seed of the splits and the darkening. It is apart from the run's seed.
    """

    def __init__(
        self,
        *,
        stops: Range = (3.0, 6.0),
        full_well: Range = (10_000.0, 40_000.0),
        read_noise: Range = (1.0, 4.0),
        grain: Range = (0.0, 0.0),
        black_level: Range = (0.0, 0.0),
        quality: tuple[int, int] | None = None,
        colour_noise: Range = (1.0, 1.0),
        gamma: Range | None = None,
        variants: int = 4,
        test_variants: int = 1,
        pan: int = 4,
        split_seed: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.ranges = [stops, full_well, read_noise, grain, black_level]
        if min(full_well) <= 0 or any(low > high for low, high in [*self.ranges, colour_noise, quality or (0, 0)]):
            raise ValueError("each range is [lowest, highest], and full_well is above 0")
        self.quality, self.variants, self.test_variants = quality, variants, test_variants
        self.colour_noise, self.gamma = colour_noise, gamma
        self.pan, self.split_seed = pan, split_seed

    @abstractmethod
    def originals(self, split: Split) -> dict[str, Path]:
        """The well-lit files of one split, by name."""

    def clips(self, split: Split) -> list[Clip]:
        clips = []
        variants = self.variants if split == "train" else self.test_variants
        for name, path in self.originals(split).items():
            seed = [self.split_seed, zlib.crc32(name.encode(errors="replace"))]
            target = open_frames(path)
            if len(target) == 1 and self.clip_length > 1:
                down, right = np.random.default_rng(seed).integers(-self.pan, self.pan + 1, 2).tolist()
                target = PannedFrames(target, self.clip_length, (down, right))
            for variant in range(1, variants + 1):
                clips.append(Clip(f"{name}-{variant}" if variants > 1 else name, *self.pair(target, [*seed, variant])))
        return clips

    def pair(self, original: Frames, seed: list[int]) -> tuple[Frames, Frames]:
        """One input and its target, from a well-lit clip."""
        return DarkenedFrames(original, self.exposure(seed), seed), original

    def exposure(self, seed: list[int]) -> Exposure:
        rng = np.random.default_rng(seed)
        stops, full_well, read_noise, grain, black_level = (rng.uniform(*limits) for limits in self.ranges)
        quality = None if self.quality is None else int(rng.integers(*self.quality, endpoint=True))
        tint = tuple(rng.uniform(0.85, 1.15, 3))
        colour_noise, gamma = rng.uniform(*self.colour_noise), self.gamma and rng.uniform(*self.gamma)
        return Exposure(stops, full_well, read_noise, grain, black_level, tint, quality, colour_noise, gamma)


class Darkened(_Synthetic):
    """Synthetic pairs from any folder of well-lit images, videos or folders of frames.

    Args:
        root: The folder. If it has `train` and `test` subfolders, those are the splits.
        validation_share: Share of the training files to validate on, without a `validation.txt`.
        test_share: Share of the files to test on, without a `test` folder; 1 makes them all a test set.
        only: Use just the files of these names, given without suffixes.
    """

    def __init__(
        self,
        root: Path,
        *,
        validation_share: float = 0.1,
        test_share: float = 0.1,
        only: list[str] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.root, self.validation_share, self.test_share = Path(root), validation_share, test_share
        self.only = only
        self.name = f"synthetic: darkened {self.root.resolve().name}"

    def originals(self, split: Split) -> dict[str, Path]:
        train, test = subfolder(self.root, "train"), subfolder(self.root, "test")
        if test and split == "test":
            return clips_in(test)
        files = {name: path for name, path in clips_in(train or self.root).items() if path != test}
        if self.only is not None:
            for name in set(self.only) - files.keys():
                raise unknown(f"file in {self.root}", name, files)
            files = {name: files[name] for name in self.only}
        if not test:
            tested = set(files) if self.test_share == 1 else held_out(files, self.test_share, self.split_seed)
            files = {name: path for name, path in files.items() if (name in tested) == (split == "test")}
            if split == "test":
                return files
        held = validation_names(files, [self.root], self.validation_share, self.split_seed)
        return {name: path for name, path in files.items() if (name in held) == (split == "validation")}


class DemoPhotos(_Synthetic):
    """Synthetic pairs from the sample photos that scikit-image and Matplotlib install. Needs no download."""

    name = "synthetic: darkened sample photos"

    def originals(self, split: Split) -> dict[str, Path]:
        paths = [sample_photo(name) for name in _DEMO_SPLITS[split]]
        return {path.stem: path for path in paths}


_DEMO_SPLITS = {
    "train": ["astronaut.png", "coffee.png", "rocket.jpg", "ihc.png", "camera.png"],
    "validation": ["chelsea.png"],
    "test": ["motorcycle_left.png", "grace_hopper.jpg"],
}


def sample_photo(name: str) -> Path:
    """One of the photos that scikit-image or Matplotlib installs, found without importing either."""
    package, folder = ("matplotlib", "mpl-data/sample_data") if name == "grace_hopper.jpg" else ("skimage", "data")
    module = find_spec(package)
    assert module and module.origin
    return Path(module.origin).parent / folder / name
