"""What `enhance` did to one input."""

import dataclasses
import math
from dataclasses import dataclass

import numpy as np
import torch

from lutbench.footage.blank import BLACK
from lutbench.generators.metered import GAMMA
from lutbench.inference.enhancer.enhancer import Enhancer
from lutbench.inference.enhancer.looks import Look
from lutbench.media import Input

_EVERY = 12  # frames between measurements of the gain


@dataclass
class Shot:
    frames: range
    #: A frame from its second half that is not in a fade, and that frame's look.
    sample: int
    look: Look


class Summary:
    """Watches the looks go by, for how much they brighten and for the longest shot."""

    def __init__(self, clip: Input, enhancer: Enhancer) -> None:
        self.clip, self._enhancer = clip, enhancer
        self.longest: Shot | None = None
        self._shot: Shot | None = None
        self._stops: list[float] = []

    def watch(self, look: Look) -> None:
        shot = self._shot
        index = self.clip.start if shot is None else shot.frames.stop
        if shot is None or shot.look.shot != look.shot:
            shot = self._shot = Shot(range(index, index), index, look)
        if len(shot.frames) % _EVERY == 0 and look.glance.level > math.log2(BLACK):
            self._stops.append(self._gain(look))
        shot.frames = range(shot.frames.start, index + 1)
        if len(shot.frames).bit_count() == 1 and look.glance.level > shot.look.glance.level - 0.7:
            shot.sample, shot.look = index, look
        if self.longest is None or len(shot.frames) > len(self.longest.frames):
            self.longest = shot

    def line(self) -> str | None:
        """Such as "+2.3 stops". None if no frame was seen, or if the brightening is not the LUT's doing."""
        if self._shot is None or not any(True for _ in self._enhancer.network.generator.parameters()):
            return None
        low, high = (round(value, 1) + 0 for value in (min(self._stops, default=0), max(self._stops, default=0)))
        if low == high == 0:
            return "+0.0 stops: left as bright as it was. --exposure STOPS changes that"
        return f"{np.mean(self._stops):+.1f} stops" if high - low < 0.3 else f"{low:+.1f} to {high:+.1f} stops"

    @torch.no_grad()
    def _gain(self, look: Look) -> float:
        """In stops of mean brightness, on the thumbnail."""
        mapping = look.mapping
        small = torch.from_numpy(look.glance.inside).movedim(-1, 0)[None, :, None].to(mapping.table.device)
        if mapping.table.ndim == 6:
            prior = torch.full_like(small[:, :1], 0.5) if mapping.prior is None else mapping.prior
            mapping = dataclasses.replace(mapping, prior=prior)
        mapped = small.lerp(self._enhancer.network.look_up(small, mapping).clamp(0, 1), self._enhancer.strength)
        return GAMMA * math.log2(max(float(mapped.mean()), BLACK / 8) / float(small.mean()))
