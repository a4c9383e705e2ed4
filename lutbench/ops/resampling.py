"""Between a whole frame, a small copy of it, and a region of it."""

import torch
import torch.nn.functional as F
from torch import Tensor

SAMPLES_PER_CELL = 4
"""A thumbnail's pixel is the mean of this many samples each way, so its cost and noise ignore the frame's size."""


def resample(small: Tensor, size: tuple[int, int], box: Tensor | None = None) -> Tensor:
    """Bilinear samples of `(B, C, T, h, w)` maps that cover whole frames, as float32 `(B, C, T, *size)`.

    `box`, `(B, 4)`, is the region to sample: top, left, bottom and right, as fractions of the frame.
    """
    if box is None:
        if small.shape[-2:] == size:
            return small.float()
        box = torch.tensor([[0.0, 0.0, 1.0, 1.0]], device=small.device)
    # Two small matrix products are far quicker than `grid_sample`.
    with torch.autocast(small.device.type, enabled=False):
        rows = _bilinear_weights(box[:, 0], box[:, 2], size[0], small.shape[-2])
        columns = _bilinear_weights(box[:, 1], box[:, 3], size[1], small.shape[-1])
        return rows @ (small.float() @ columns.mT)


def shrink(frames: Tensor, side: int) -> Tensor:
    """`(B, C, T, H, W)` frames at `side` x `side`."""
    samples = F.interpolate(frames.flatten(1, 2), SAMPLES_PER_CELL * side, mode="nearest-exact")
    return F.avg_pool2d(samples, SAMPLES_PER_CELL).unflatten(1, frames.shape[1:3])


def _bilinear_weights(start: Tensor, stop: Tensor, samples: int, cells: int) -> Tensor:
    """`(B, 1, 1, samples, cells)`: each sample's weight on each cell."""
    centres = (torch.arange(samples, device=start.device) + 0.5) / samples
    positions = (torch.lerp(start[:, None], stop[:, None], centres) * cells - 0.5).clamp(0, cells - 1)
    distances = positions[..., None] - torch.arange(cells, device=start.device)
    return (1 - distances.abs()).clamp(min=0)[:, None, None]
