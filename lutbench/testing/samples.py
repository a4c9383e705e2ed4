"""Seeded synthetic inputs for tests."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from lutbench.generators import Prediction, identity_table, mix
from lutbench.losses import Record
from lutbench.media import write_rgb
from lutbench.ops.pictures import to_array


def sample_clips(batch: int = 2, frames: int = 3, size: tuple[int, int] = (37, 53), seed: int = 0) -> Tensor:
    """`(batch, 3, frames, *size)` clips in [0, 1]: smooth textures that drift, each darker than the last."""
    random = torch.Generator().manual_seed(seed)
    canvas = size[0], size[1] + frames
    coarse = torch.rand(batch, 3, canvas[0] // 6 + 2, canvas[1] // 6 + 2, generator=random)
    scene = F.interpolate(coarse, canvas, mode="bilinear") * 0.9
    scene += torch.rand(scene.shape, generator=random) * 0.1
    clips = torch.stack([scene[..., shift : shift + size[1]] for shift in range(frames)], 2)
    return clips / torch.arange(1, batch + 1).view(-1, 1, 1, 1, 1)


def sample_prediction(batch: int, four_dimensional: bool = False) -> Prediction:
    """Three rough bases on a five-point grid, mixed differently for each clip."""
    random = torch.Generator().manual_seed(0)
    identity = identity_table(5)[:, None].expand(-1, 3, -1, -1, -1) if four_dimensional else identity_table(5)
    bases = identity + 0.2 * torch.randn(3, *identity.shape, generator=random)
    weights = torch.rand(batch, 3, generator=random).softmax(1)
    return Prediction(mix(weights, bases), bases=bases, weights=weights)


def sample_record(batch: int = 2, frames: int = 3, size: tuple[int, int] = (37, 53)) -> Record:
    """A training step's record with a target, a style, bases and weights."""
    target, other, style = (sample_clips(batch, frames, size, seed) for seed in range(3))
    looked_up, output = target.lerp(other, 0.3), target.lerp(other, 0.2)
    return Record(target / 4, looked_up, output, sample_prediction(batch), target, style[:, :, 0])


def write_pairs(
    sources: Path, targets: Path, names: Iterable[str], size: tuple[int, int] = (48, 64), seed: int = 0
) -> None:
    """Write a dark picture in `sources` and its bright original in `targets` under each file name."""
    for index, name in enumerate(names):
        bright = sample_clips(1, 1, size, seed=hash((seed, index)) % 2**32)[0]
        for path, picture in ((sources / name, bright / 4), (targets / name, bright)):
            path.parent.mkdir(parents=True, exist_ok=True)
            write_rgb(path, to_array(picture, np.uint8)[0])
