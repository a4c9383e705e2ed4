"""Between a whole frame, a small copy of it, and a region of it."""

import torch
import torch.nn.functional as F
from torch import Tensor

from lutbench.footage.thumbnails import SAMPLES_PER_CELL


def resample(small: Tensor, size: tuple[int, int], box: Tensor | None = None) -> Tensor:
    """Bilinear samples of `(B, C, T, h, w)` maps that cover whole frames, as float32 `(B, C, T, *size)`.

    `box`, `(B, 4)`, is the region to sample: top, left, bottom and right, as fractions of the frame.
    """
    if box is None:
        if small.shape[-2:] == size:
            return small.float()
        box = torch.tensor([[0.0, 0.0, 1.0, 1.0]], device=small.device)
    across = _stretch_rows(small.float().mT, box[:, 1], box[:, 3], size[1])
    return _stretch_rows(across.mT, box[:, 0], box[:, 2], size[0])


def shrink(frames: Tensor, side: int) -> Tensor:
    """`(B, C, T, H, W)` frames at `side` x `side`."""
    samples = F.interpolate(frames.flatten(1, 2), SAMPLES_PER_CELL * side, mode="nearest-exact")
    return F.avg_pool2d(samples, SAMPLES_PER_CELL).unflatten(1, frames.shape[1:3])


def _stretch_rows(maps: Tensor, start: Tensor, stop: Tensor, samples: int) -> Tensor:
    """`samples` rows of `(B, C, T, h, w)` maps. Blending whole rows is far quicker than `grid_sample`."""
    *leading, cells, width = maps.shape
    centres = (torch.arange(samples, device=maps.device) + 0.5) / samples
    positions = torch.lerp(start[:, None], stop[:, None], centres)[:, None, None] * cells - 0.5
    above = positions.floor()
    firsts = cells * torch.arange(maps.numel() // (cells * width), device=maps.device).view(*leading, 1)
    rows = [firsts + (above + step).clamp(0, cells - 1).long() for step in (0, 1)]
    table = maps.contiguous().view(-1, width)
    upper, lower = (table.index_select(0, one.flatten()).view(*one.shape, width) for one in rows)
    return upper.lerp_(lower, (positions - above)[..., None])
