"""One 3D LUT that stands in for the enhancement of a shot."""

import dataclasses
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import torch

from lutbench.colour.codes import to_unit
from lutbench.generators import identity_table
from lutbench.inference.enhancer.enhancer import Enhancer
from lutbench.inference.enhancer.steadying import Look
from lutbench.lut import LUT

SIZE = 65
"""Dark footage needs a fine grid, and this is the largest that most editors load."""


@dataclass(frozen=True)
class GlobalLUT:
    lut: LUT
    #: The shot's frames.
    frames: range
    #: Against the real output, local lighting and denoising included, on one frame of the shot.
    psnr: float


@dataclass
class _Shot:
    number: int
    frames: range
    frame: np.ndarray
    look: Look


class LongestShot:
    """Watches a clip go by, and keeps a frame from the second half of its longest shot."""

    def __init__(self) -> None:
        self._longest: _Shot | None = None

    def watch(self, pairs: Iterable[tuple[np.ndarray, Look]], start: int) -> Iterator[tuple[np.ndarray, Look]]:
        shot = None
        for index, (frame, look) in enumerate(pairs, start):
            if shot is None or shot.number != look.shot:
                shot = _Shot(look.shot, range(index, index), frame, look)
            shot.frames = range(shot.frames.start, index + 1)
            if len(shot.frames).bit_count() == 1 and look.brightness > shot.look.brightness - 0.5:
                shot.frame, shot.look = frame, look
            if self._longest is None or len(shot.frames) > len(self._longest.frames):
                self._longest = shot
            yield frame, look

    @torch.no_grad()
    def as_lut(self, enhancer: Enhancer) -> GlobalLUT:
        """The shot's mapping at its mean prior."""
        assert self._longest is not None
        frame, look, network = self._longest.frame, self._longest.look, enhancer.network
        prediction = enhancer.predict(frame[None].repeat(int(network.clip_length), 0), look)
        if prediction.prior is not None:
            prediction = dataclasses.replace(prediction, prior=prediction.prior.mean().view(1, 1, 1, 1, 1))
        colours = identity_table(SIZE).to(prediction.table.device)[None]
        table = colours.lerp(network.look_up(colours, prediction).clamp(0, 1), enhancer.strength).clamp(0, 1)
        lut = LUT.from_table(table[0].cpu().numpy())
        [real] = enhancer.stream([(frame, look)])
        error = float(np.square(to_unit(lut.apply(frame)) - to_unit(real)).mean())
        return GlobalLUT(lut, self._longest.frames, -10 * math.log10(max(error, 1e-10)))
