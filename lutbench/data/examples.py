"""The endless, seeded stream of training examples that is cut from a split's clips."""

import numpy as np
import torch
from torch import Tensor

from lutbench.data.base import Batch, Clip, Dataset
from lutbench.data.derived import ArrayFrames
from lutbench.media import Frames
from lutbench.ops.pictures import thumbnail, to_tensor


class Examples(torch.utils.data.Dataset[Batch]):
    """Example `n` depends on the seed and `n` alone, so a run resumes exactly, with any number of workers.

    Clips are divided into fixed chunks, the last one aligned to the end. `len` is one pass over the chunks;
    the indices go on past it, each pass in a new order.
    """

    def __init__(self, dataset: Dataset, clips: list[Clip], thumbnail_side: int | None, seed: int) -> None:
        self.dataset, self.clips, self.thumbnail_side, self.seed = dataset, clips, thumbnail_side, seed
        self.length = min(dataset.clip_length, max(len(clip.source) for clip in clips))
        self.chunks = [
            (clip, max(0, min(start, len(clip.source) - self.length)))
            for clip in clips
            for start in range(0, len(clip.source), self.length)
        ]
        self.crop = _fitting_crop(dataset.crop, clips)
        self._order = -1, np.empty(0, int)
        self._thumbnails: dict[tuple[int, int, int], Tensor] = {}

    def __len__(self) -> int:
        return len(self.chunks)

    def __getitem__(self, index: int) -> Batch:
        epoch, position = divmod(index, len(self.chunks))
        if self._order[0] != epoch:
            self._order = epoch, np.random.default_rng([self.seed, 0, epoch]).permutation(len(self.chunks))
        clip, start = self.chunks[self._order[1][position]]
        rng = np.random.default_rng([self.seed, 1, index])

        frames = self._read(clip.source, start)
        size = np.array(frames.shape[1:3])
        corner = rng.integers(np.maximum(size - self.crop, 0) + 1)
        flipped = [axis for axis in (0, 1) if self.dataset.flips and rng.random() < 0.5]
        dims = [axis - 2 for axis in flipped]

        def piece(whole: Frames, read: np.ndarray) -> Tensor:
            if self.dataset.shrink:
                return self._thumbnail(whole, start, read, self.dataset.crop).flip(dims)
            return self._cut(read, corner).flip(dims)

        example = Batch(piece(clip.source, frames))
        if clip.target is not None:
            example = example._replace(target=piece(clip.target, self._read(clip.target, start)))
        if clip.style is not None:
            style = thumbnail(clip.style.read(0, 1), self.thumbnail_side or self.dataset.crop)
            example = example._replace(style=style[:, 0])
        if self.thumbnail_side is not None:
            box = np.stack([corner, corner + self.crop]) / size
            box[:, flipped] = 1 - box[::-1, flipped]
            small = self._thumbnail(clip.source, start, frames, self.thumbnail_side).flip(dims)
            region = None if self.dataset.shrink else torch.from_numpy(box).float().flatten()
            example = example._replace(thumbnail=small, box=region)
        return self.dataset.augment(example, self.clips, rng)

    def _read(self, frames: Frames, start: int) -> np.ndarray:
        read = frames.read(start, min(self.length, len(frames)))
        return read if len(read) == self.length else read.take(range(self.length), axis=0, mode="clip")

    def _cut(self, frames: np.ndarray, corner: np.ndarray) -> Tensor:
        (top, left), (height, width) = corner, self.crop
        cut = frames[:, top : top + height, left : left + width]
        if cut.shape[1:3] != (height, width):
            cut = np.pad(cut, [(0, 0), (0, height - cut.shape[1]), (0, width - cut.shape[2]), (0, 0)], "edge")
        return to_tensor(cut)

    def _thumbnail(self, source: Frames, start: int, frames: np.ndarray, side: int) -> Tensor:
        small = self._thumbnails.get((id(source), start, side))
        if small is None:
            small = thumbnail(frames, side)
            if isinstance(source, ArrayFrames) and small.nbytes <= frames.nbytes:
                self._thumbnails[id(source), start, side] = small
        return small


def collate(examples: list[Batch]) -> Batch:
    """Stack examples. A field is kept only if all of them have it."""
    columns = zip(*examples, strict=True)
    return Batch._make(None if any(item is None for item in column) else torch.stack(column) for column in columns)


def _fitting_crop(side: int, clips: list[Clip]) -> np.ndarray:
    """The crop's height and width: `side`, unless no clip is that large. Smaller clips are padded."""
    largest = np.zeros(2, int)
    for clip in clips:
        largest = np.maximum(largest, clip.source.size)
        if largest.min() >= side:
            break
    return np.minimum(largest, side)
