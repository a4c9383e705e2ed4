"""Training examples for a recurrent denoiser: runs of crops that follow the motion."""

from typing import Any

import numpy as np
import torch

from lutbench.data.base import Batch, Clip
from lutbench.data.mixture import Mixture
from lutbench.errors import LutbenchError
from lutbench.footage.motion import BLOCK, MotionTracker
from lutbench.ops.pictures import thumbnail, to_tensor


class FollowedCrops(Mixture):
    """A mixture whose crops move with what is in them, and come with the motion measured on whole frames.

    A photo gives unrelated crops, each marked as the start of a shot.

    Args:
        run: Crops in an example. Videos must have at least this many frames.
        jumps: The share of steps at which the crop jumps unannounced, as at a cut that was missed.
    """

    def __init__(self, *, run: int = 6, jumps: float = 0.02, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if self.crop % BLOCK:
            raise ValueError(f"crop must be a multiple of {BLOCK}")
        self.run, self.jumps = run, jumps
        self._motion: dict[int, np.ndarray] = {}

    def augment(self, example: Batch, clips: list[Clip], rng: np.random.Generator) -> Batch:
        number = int(rng.integers(len(clips)))
        clip, side = clips[number], self.crop // BLOCK
        if clip.target is None or min(clip.source.size) < self.crop or 1 < len(clip.source) < self.run:
            raise LutbenchError(f"clip {clip.name} has no target, or is smaller than the crop or shorter than the run")
        start = int(rng.integers(max(len(clip.source) - self.run, 0) + 1))
        indices = np.minimum(start + np.arange(self.run), len(clip.source) - 1)
        motion, room = self._motion_of(clip), np.maximum(np.array(clip.source.size) // BLOCK - side, 0)

        # Walking backwards, each crop is put where the content of the next one came from.
        sources, targets, moves = [], [], []
        corner = rng.integers(room + 1)
        for index in indices[::-1]:
            top, left = corner
            area = np.s_[BLOCK * top : BLOCK * top + self.crop, BLOCK * left : BLOCK * left + self.crop]
            sources.append(clip.source.read(index, 1)[0][area])
            targets.append(clip.target.read(index, 1)[0][area])
            move = motion[index, top : top + side, left : left + side].astype(np.float32)
            shift = np.nan_to_num(move[::4, ::4].mean((0, 1)))[::-1] / BLOCK
            earlier = np.clip(corner + shift.round().astype(int), 0, room)
            moves.append(move - BLOCK * (earlier - corner)[::-1].astype(np.float32))
            corner = rng.integers(room + 1) if index == 0 or rng.random() < self.jumps else earlier
        moves[-1][:] = np.nan

        source, target = (to_tensor(np.stack(crops[::-1])) for crops in (sources, targets))
        followed = torch.from_numpy(np.stack(moves[::-1])).movedim(-1, 0)
        box = torch.from_numpy(np.r_[corner, corner + side] * BLOCK / np.tile(clip.source.size, 2)).float()
        small = None
        if example.thumbnail is not None:
            small = thumbnail(clip.source.read(start, 1), example.thumbnail.shape[-1]).expand(-1, self.run, -1, -1)
        if self.flips and rng.random() < 0.5:
            small, box = None if small is None else small.mT, box[[1, 0, 3, 2]]
            source, target, followed = source.mT, target.mT, followed.mT.flip(0)
        return Batch(source, target, None, small, None if small is None else box, followed)

    def _motion_of(self, clip: Clip) -> np.ndarray:
        """`(T, h, w, 2)`, measured once."""
        if id(clip.source) not in self._motion:
            tracker, grid = MotionTracker(), [-(-side // BLOCK) for side in clip.source.size]
            moves = [tracker.feed_rgb(frame) for frame in clip.source]
            self._motion[id(clip.source)] = np.array([np.full((*grid, 2), np.nan), *moves[1:]], np.float16)
        return self._motion[id(clip.source)]
