"""A benchmark for low-light video: real motion under synthetic uneven light, noise and H.264."""

import zlib
from pathlib import Path
from typing import Any

import numpy as np

from lutbench.data.base import Clip, Dataset, Split
from lutbench.data.compression import CompressedFrames
from lutbench.data.darkening import DarkenedFrames, Exposure
from lutbench.data.derived import ClipStart, WholeFrames
from lutbench.data.folders import clips_at
from lutbench.errors import LutbenchError
from lutbench.footage.thumbnails import resized
from lutbench.media import Frames, open_frames

Range = tuple[float, float]

_FRAMES_USED = 48  # of each video


class UnevenLight(Dataset):
    """Synthetic pairs: short takes of well-lit videos, and the same under dim, uneven light, with noise and H.264.

    Each video is one scene. A take is a window on it, of 60 to 100% of its size, within its first 48 frames.

    Args:
        root: A folder of videos, or of folders of frames.
        train: The training scenes, as paths under `root` without suffixes.
        validation: The validation scenes.
        test: The test scenes.
        takes: Takes of each training scene.
        test_takes: Takes of each validation and test scene.
        frames: Frames in a take.
        size: Its height and width.
        stops: Halvings of the light, on average over the frame. Each take draws its own value from each range.
        unevenness: The light's standard deviation over the frame, in stops.
        white_electrons: Electrons at white under the average light, drawn on a logarithmic scale.
        crf: x264's rate factor.
    """

    name = "synthetic: uneven light"
    protocol = "short takes, H.264, 8-bit RGB, no rescaling to the reference"

    def __init__(
        self,
        root: Path,
        *,
        train: list[str] | None = None,
        validation: list[str] | None = None,
        test: list[str] | None = None,
        takes: int = 24,
        test_takes: int = 4,
        frames: int = 7,
        size: tuple[int, int] = (192, 320),
        stops: Range = (3.5, 5.0),
        unevenness: Range = (0.6, 1.2),
        white_electrons: Range = (150.0, 1000.0),
        crf: Range = (12.0, 20.0),
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.root, self.scenes = Path(root), {"train": train or [], "validation": validation or [], "test": test or []}
        names = [Path(scene).name for scenes in self.scenes.values() for scene in scenes]
        if not names or len(set(names)) < len(names):
            raise ValueError("list the scenes under train, validation and test, each name once")
        if min(takes, test_takes, frames) < 1 or any(side < 2 or side % 2 for side in size):
            raise ValueError("takes, test_takes and frames must be at least 1, and both sides of size even")
        self.takes, self.test_takes, self.frames, self.size = takes, test_takes, frames, size
        self.stops, self.unevenness, self.white_electrons, self.crf = stops, unevenness, white_electrons, crf

    def clips(self, split: Split) -> list[Clip]:
        clips = []
        for scene, path in clips_at(self.root, self.scenes[split]).items():
            video = ClipStart(open_frames(path), _FRAMES_USED)
            if len(video) < self.frames:
                raise LutbenchError(f"{path} gives {len(video)} frames, and a take needs {self.frames}")
            for number in range(1, (self.takes if split == "train" else self.test_takes) + 1):
                clips.append(self._take(f"{scene}-{number}", video))
        return clips

    def scene_of(self, clip: str) -> str:
        return clip.rpartition("-")[0]

    def _take(self, name: str, video: Frames) -> Clip:
        seed = zlib.crc32(name.encode(errors="replace"))
        rng = np.random.default_rng(seed)
        stops, electrons = rng.uniform(*self.stops), np.exp(rng.uniform(*np.log(self.white_electrons)))
        camera = Exposure(stops, electrons * 2**stops, read_noise=rng.uniform(1, 3), grain=rng.uniform(0.3, 0.8))
        truth = _Window(video, self.frames, self.size, [seed, 0, 1])
        dark = _UnevenlyLit(truth, camera, [seed], rng.uniform(*self.unevenness))
        return Clip(name, CompressedFrames(dark, rng.uniform(*self.crf)), truth)


class _Window(WholeFrames):
    def __init__(self, video: Frames, length: int, size: tuple[int, int], seed: list[int]) -> None:
        super().__init__(length, size)
        self.video, self.seed = video, seed

    def make(self) -> np.ndarray:
        rng, whole = np.random.default_rng(self.seed), np.array(self.video.size)
        height, width = sides = (rng.uniform(0.6, 1) * min(whole / self.size) * np.array(self.size)).astype(int)
        (top, left), start = rng.integers(whole - sides + 1), int(rng.integers(len(self.video) - len(self) + 1))
        frames = self.video.read(start, len(self))[:, top : top + height, left : left + width]
        return np.stack([resized(frame, self.size) for frame in frames])


class _UnevenlyLit(DarkenedFrames):
    def __init__(self, original: Frames, exposure: Exposure, seed: list[int], unevenness: float) -> None:
        super().__init__(original, exposure, seed)
        self.unevenness = unevenness

    def light(self, index: int) -> np.ndarray:
        """One or two lamps and the edge of a shadow. They drift together, by about a 200th of the frame a frame."""
        rng = np.random.default_rng([*self.seed, 0, 2])
        drift = rng.normal(0, 0.005, 2) * index
        y, x = (
            np.linspace(0, 1, side, dtype=np.float32) + float(by) for side, by in zip(self.size, drift, strict=True)
        )
        (row, column), angle, softness = rng.uniform(0.2, 0.8, 2), rng.uniform(0, 2 * np.pi), rng.uniform(0.04, 0.3)
        across = np.add.outer((y - row) * np.sin(angle), (x - column) * np.cos(angle))
        stops = np.tanh(across / softness, dtype=np.float32) * rng.uniform(0.1, 0.5)
        for row, column, reach in rng.uniform((0, 0, 0.2), (1, 1, 0.45), (rng.integers(1, 3), 3)).tolist():
            stops += np.outer(np.exp(-(((y - row) / reach) ** 2)), np.exp(-(((x - column) / reach) ** 2)))
        return np.exp2((stops - stops.mean()) * (self.unevenness / stops.std()))[..., None]
