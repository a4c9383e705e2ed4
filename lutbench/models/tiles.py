"""Render frames of any size in bounded memory."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from lutbench import native
from lutbench.denoisers import Denoiser
from lutbench.generators import Prediction
from lutbench.interpolators import CompiledInterpolator
from lutbench.models import LUTNetwork
from lutbench.ops import stored
from lutbench.ops.pictures import to_array, to_tensor
from lutbench.ops.resampling import resample

LOOKUP_PIXELS = 2**21
"""Pixels in a strip that is only looked up: all of a 1080p frame, as smaller pieces are slower."""


@torch.no_grad()
def apply_tiled(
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
    elif denoiser.halo is None:
        halo, rows, columns = 0, height, width
    else:
        halo = _round_up(denoiser.halo, denoiser.stride)
        # Frames that need tiling take much memory themselves, so their tiles are smaller.
        pixels = denoiser.tile_pixels // (1 if count * height * width <= denoiser.tile_pixels else 2)
        area = max(pixels // count, (8 * halo) ** 2, 1)
        columns = _even_share(width, 2 * math.isqrt(area), denoiser.stride)
        rows = _even_share(height, max(area // columns, 1), denoiser.stride)

    tile = _stored_tile if _suits_stored(network, prediction, denoiser) else _float_tile
    frames, result = np.require(frames, requirements=["C", "W"]), np.empty_like(frames, order="C")
    for down, down_read, down_kept in _spans(height, rows, halo):
        for across, across_read, across_kept in _spans(width, columns, halo):
            edges = [down_read.start, across_read.start, down_read.stop, across_read.stop]
            box = torch.tensor([np.divide(edges, [height, width] * 2).tolist()], device=prediction.table.device)
            piece = _Tile(frames[:, down_read, across_read], box, (down_kept, across_kept), result[:, down, across])
            tile(network, prediction, denoiser, strength, piece)
    return result


class _Tile(NamedTuple):
    frames: np.ndarray
    #: Where it lies in the whole, as `look_up` takes it.
    box: Tensor
    #: Its rows and columns that are not halo, and where those go.
    kept: tuple[slice, slice]
    result: np.ndarray


def _float_tile(
    network: LUTNetwork, prediction: Prediction, denoiser: Denoiser | None, strength: float, tile: _Tile
) -> None:
    source = to_tensor(tile.frames, prediction.table.device)[None]
    output = network.look_up(source, prediction, tile.box)
    if denoiser is not None:
        output = network.denoise(output, source)
    if strength != 1:
        output = source.lerp(output.clamp(0, 1), strength)
    tile.result[...] = to_array(output[0, :, :, *tile.kept], tile.frames.dtype)


def _suits_stored(network: LUTNetwork, prediction: Prediction, denoiser: Denoiser | None) -> bool:
    """Whether the lookup is curves and then a 4D LUT, on the CPU's kernels."""
    compiled = type(network.interpolator) is CompiledInterpolator and prediction.table.is_cpu and native.available()
    shaped = prediction.curves is not None and prediction.prior is not None and prediction.vertices is None
    return compiled and shaped and (denoiser is None or denoiser.takes_stored)


def _stored_tile(
    network: LUTNetwork, prediction: Prediction, denoiser: Denoiser | None, strength: float, tile: _Tile
) -> None:
    """`_float_tile` in fewer and smaller passes over memory."""
    assert prediction.curves is not None and prediction.prior is not None
    source, result = stored.as_pixels(tile.frames), stored.as_pixels(tile.result)
    if denoiser is None and strength == 1:
        output = result
    else:
        # bfloat16 holds each 8-bit code.
        narrow = source.dtype == torch.uint8 and denoiser is not None and torch.is_autocast_enabled("cpu")
        output = torch.empty(tile.frames.shape, dtype=torch.bfloat16 if narrow else torch.float32).movedim(-1, 0)[None]
    prior = resample(prediction.prior, (source.shape[-2], source.shape[-1]), tile.box)
    stored.look_up(source, output, prediction.curves, prior, prediction.table, prediction.extrapolate)
    if denoiser is not None:
        output = denoiser(output, source)
    if strength != 1:
        output = source.float().div_(torch.iinfo(source.dtype).max).lerp_(output.float().clamp_(0, 1), strength)
    if output is not result:
        stored.convert(output[..., *tile.kept], result)


def _spans(length: int, step: int, halo: int) -> Iterator[tuple[slice, slice, slice]]:
    """For each tile on one axis: what it yields, what it reads, and the first within the second."""
    for start in range(0, length, step):
        stop, first = min(start + step, length), max(start - halo, 0)
        yield slice(start, stop), slice(first, min(stop + halo, length)), slice(start - first, stop - first)


def _even_share(length: int, most: int, stride: int) -> int:
    return _round_up(math.ceil(length / math.ceil(length / most)), stride)


def _round_up(value: int, multiple: int) -> int:
    return value + -value % multiple
