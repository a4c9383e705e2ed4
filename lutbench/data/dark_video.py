"""A benchmark of noise in dark video: real motion, synthetic darkness, and H.264."""

import zlib
from pathlib import Path
from typing import Any

from lutbench.data.base import Clip, Dataset, Split
from lutbench.data.compression import CompressedFrames
from lutbench.data.darkening import DarkenedFrames, Exposure
from lutbench.data.derived import ClipStart
from lutbench.data.folders import clips_at, clips_in
from lutbench.errors import LutbenchError
from lutbench.media import open_frames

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
        for name, path in (clips_at(self.root, self.only) if self.only else clips_in(self.root)).items():
            truth = ClipStart(open_frames(path), self.frames, self.height)
            for light, exposure in LIGHTS.items():
                label = f"{name}-{light}"
                dark = DarkenedFrames(truth, exposure, [zlib.crc32(label.encode(errors="replace"))])
                clips.append(Clip(label, CompressedFrames(dark, self.crf), truth))
        return clips

    def scene_of(self, clip: str) -> str:
        return clip.rpartition("-")[0]
