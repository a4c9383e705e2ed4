"""A benchmark of noise in dark video: real motion, synthetic darkness, and H.264."""

import zlib
from pathlib import Path
from typing import Any

import numpy as np

from lutbench.data.base import Clip, Dataset, Split
from lutbench.data.compression import CompressedFrames
from lutbench.data.darkening import DarkenedFrames, Exposure
from lutbench.data.derived import WholeFrames
from lutbench.data.folders import clips_in
from lutbench.errors import LutbenchError, unknown
from lutbench.footage.thumbnails import resized
from lutbench.media import Frames, open_frames

_GRAIN = 0.6  # a Gaussian whose taps are 1/4, 1, 1/4
LIGHTS = {
    "dusk": Exposure(stops=3, full_well=1500, read_noise=2.0, grain=_GRAIN, gamma=2.2),
    "night": Exposure(stops=5, full_well=3000, read_noise=2.5, grain=_GRAIN, gamma=2.2),
}


class DarkVideo(Dataset):
    """A synthetic test set: the start of each well-lit video, filmed again at dusk and at night, and encoded.

    Args:
        root: A folder of videos, or of folders of frames.
        only: Use just the clips at these paths under `root`, given without suffixes.
        frames: The most frames of a clip.
        height: Taller clips are shrunk to this.
        crf: x264's rate factor.
    """

    protocol = "dusk and night, H.264, 8-bit RGB"

    def __init__(
        self,
        root: Path,
        *,
        only: list[str] | None = None,
        frames: int = 32,
        height: int = 480,
        crf: float = 16,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.root, self.only, self.frames, self.height, self.crf = Path(root), only, frames, height, crf
        self.name = "synthetic: dark video"

    def clips(self, split: Split) -> list[Clip]:
        if split != "test":
            raise LutbenchError("DarkVideo is a test set: train on Takes")
        clips = []
        for name in map(Path, self.only or clips_in(self.root)):
            files = clips_in(self.root / name.parent)
            if name.name not in files:
                raise unknown(f"clip in {self.root / name.parent}", name.name, files)
            truth = _Start(open_frames(files[name.name]), self.frames, self.height)
            for light, exposure in LIGHTS.items():
                label = f"{name.name}-{light}"
                dark = DarkenedFrames(truth, exposure, [zlib.crc32(label.encode(errors="replace"))])
                clips.append(Clip(label, CompressedFrames(dark, self.crf), truth))
        return clips


class _Start(WholeFrames):
    def __init__(self, original: Frames, frames: int, height: int) -> None:
        scale = min(1, height / original.size[0])
        rows, columns = (2 * max(1, round(side * scale / 2)) for side in original.size)
        super().__init__(min(frames, len(original)), (rows, columns))
        self.original = original

    def make(self) -> np.ndarray:
        return np.stack([resized(frame, self.size) for frame in self.original.read(0, len(self))])
