"""Render frames of any size in bounded memory."""

import math
from collections.abc import Iterator

import numpy as np
import torch

from lutbench.generators import Prediction
from lutbench.models import LUTNetwork
from lutbench.ops.frames import to_array, to_tensor

LOOKUP_PIXELS = 2**21
"""Pixels in a strip that is only looked up: all of a 1080p frame, as smaller pieces are slower."""


@torch.no_grad()
def render(
    network: LUTNetwork,
    frames: np.ndarray,
    prediction: Prediction,
    strength: float = 1.0,
    denoise: bool = True,
) -> np.ndarray:
    """Apply a prediction to `(T, H, W, 3)` uint8 or uint16 frames, and return frames of the same type.

    Tiles overlap by the denoiser's halo, so the result is that of one pass over the whole.
    """
    count, height, width, _ = frames.shape
    denoiser = network.denoiser if denoise else None
    if denoiser is None:
        halo, rows, columns = 0, max(1, LOOKUP_PIXELS // (count * width)), width
    else:
        halo = _round_up(denoiser.halo, denoiser.stride)
        # Frames that need tiling take much memory themselves, so their tiles are smaller.
        pixels = denoiser.tile_pixels // (1 if count * height * width <= denoiser.tile_pixels else 2)
        area = max(pixels // count, (8 * halo) ** 2, 1)
        columns = _even_share(width, 2 * math.isqrt(area), denoiser.stride)
        rows = _even_share(height, max(area // columns, 1), denoiser.stride)

    channels_last = network.interpolator.channels_last and (denoiser is None or denoiser.channels_last)
    device = prediction.table.device
    result = np.empty_like(frames, order="C")
    for down, down_read, down_kept in _spans(height, rows, halo):
        for across, across_read, across_kept in _spans(width, columns, halo):
            source = to_tensor(frames[:, down_read, across_read], device, channels_last)[None]
            edges = [
                down_read.start / height,
                across_read.start / width,
                down_read.stop / height,
                across_read.stop / width,
            ]
            output = network.look_up(source, prediction, torch.tensor([edges], device=device))
            if denoiser is not None:
                output = network.denoise(output, source, overwrite=True)
            if strength != 1:
                output = source.lerp(output.clamp(0, 1), strength)
            to_array(output[0, :, :, down_kept, across_kept], frames.dtype, result[:, down, across])
    return result


def _spans(length: int, step: int, halo: int) -> Iterator[tuple[slice, slice, slice]]:
    """For each tile on one axis: what it yields, what it reads, and the first within the second."""
    for start in range(0, length, step):
        stop, first = min(start + step, length), max(start - halo, 0)
        yield slice(start, stop), slice(first, min(stop + halo, length)), slice(start - first, stop - first)


def _even_share(length: int, most: int, stride: int) -> int:
    return _round_up(math.ceil(length / math.ceil(length / most)), stride)


def _round_up(value: int, multiple: int) -> int:
    return value + -value % multiple
