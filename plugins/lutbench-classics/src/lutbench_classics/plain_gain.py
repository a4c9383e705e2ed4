"""What can be had with no learning: a gain, and then one of FFmpeg's denoisers."""

import shutil
import subprocess
from collections.abc import Iterable, Iterator
from typing import Any, Literal

import cv2
import numpy as np

from lutbench.data import Clip
from lutbench.errors import LutbenchError
from lutbench.generators import Generator
from lutbench.training import LUTModule

_CODES = np.linspace(0, 1, 256)
_GAINS = 2 ** np.linspace(0, 8, 801)[:, None]
_CURVES = _GAINS * _CODES / (1 + (_GAINS - 1) * _CODES)

# The strength is the first number of each. hqdn3d's others are its chroma's and its two in time.
_FILTERS = {
    "hqdn3d": lambda strength: ":".join(f"{strength * share:g}" for share in (1, 2, 4 / 3, 2)),
    "nlmeans": lambda strength: f"s={strength:g}:p=5:r=9",
}


class PlainGain(LUTModule):
    """Lifts each 8-bit frame by g x / (1 + (g - 1) x), with the g from 1 to 256 that brings its mean to a level.

    Args:
        generator: It is not used: give Identity.
        level: That mean, from 0 to 1.
        ffmpeg: A denoiser to run afterwards, on YUV 4:4:4. It needs the program ffmpeg.
        strength: Its strength, from 1 to 30.
    """

    def __init__(
        self,
        generator: Generator,
        *,
        level: float = 0.45,
        ffmpeg: Literal["hqdn3d", "nlmeans"] | None = None,
        strength: float = 6,
        **kwargs: Any,
    ) -> None:
        super().__init__(generator, **kwargs)
        if not (0 < level < 1 and 1 <= strength <= 30):
            raise ValueError("level must be between 0 and 1, and strength from 1 to 30")
        if ffmpeg and not shutil.which("ffmpeg"):
            raise ValueError(f"{ffmpeg} needs the program ffmpeg, which is not on the PATH")
        self.level, self.ffmpeg, self.strength = level, ffmpeg, strength

    def process(self, clip: Clip) -> Iterator[np.ndarray]:
        lifted = map(self._lifted, clip.source)
        if self.ffmpeg is None:
            return lifted
        return _filtered(lifted, clip.source.size, self.ffmpeg, _FILTERS[self.ffmpeg](self.strength))

    def _lifted(self, frame: np.ndarray) -> np.ndarray:
        if frame.dtype != np.uint8:
            raise LutbenchError(f"PlainGain takes 8-bit frames, not {frame.dtype}")
        counts = cv2.calcHist([frame.reshape(len(frame), -1)], [0], None, [256], [0, 256]).ravel()
        curve = _CURVES[np.abs(_CURVES @ counts / counts.sum() - self.level).argmin()]
        return cv2.LUT(frame, (255 * curve).round().astype(np.uint8))


def _filtered(frames: Iterable[np.ndarray], size: tuple[int, int], name: str, options: str) -> Iterator[np.ndarray]:
    """Through the program, since PyAV's wheels lack hqdn3d. The whole clip is held in memory."""
    raw = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", f"{size[1]}x{size[0]}"]
    command = ["ffmpeg", "-v", "error", *raw, "-i", "-", "-vf", f"format=yuv444p,{name}={options}", *raw, "-"]
    done = subprocess.run(command, input=b"".join(frame.data for frame in frames), capture_output=True, check=False)
    if done.returncode:
        raise LutbenchError(f"ffmpeg failed: {done.stderr.decode(errors='replace').strip()}")
    yield from np.frombuffer(bytearray(done.stdout), np.uint8).reshape(-1, *size, 3)
