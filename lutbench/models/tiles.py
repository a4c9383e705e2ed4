"""Render frames of any size in bounded memory."""

import itertools
import math
from collections.abc import Iterator

import cv2
import numpy as np
import torch
from torch import Tensor

from lutbench.denoisers.base import RecurrentDenoiser, State
from lutbench.footage.motion import BLOCK, MotionTracker, block_means
from lutbench.generators import Prediction
from lutbench.models import LUTNetwork
from lutbench.ops import stored
from lutbench.ops.pictures import to_array, to_tensor

LOOKUP_PIXELS = 2**21
"""Pixels in a strip that is only looked up: all of a 1080p frame, as smaller pieces are slower."""


class Recurrence:
    """What a recurrent denoiser carries from one frame of a shot to the next: the motion, and each tile's state."""

    def __init__(self) -> None:
        self.tracker = MotionTracker()
        self.states: dict[tuple[int, int], State] = {}


@torch.no_grad()
def apply_tiled(
    network: LUTNetwork,
    frames: np.ndarray,
    prediction: Prediction,
    strength: float = 1.0,
    denoise: float = 1.0,
    memory: Recurrence | None = None,
) -> np.ndarray:
    """Apply a prediction to `(T, H, W, 3)` uint8 or uint16 frames, and return frames of the same type.

    Tiles overlap by the denoiser's halo, so the result is that of one pass over the whole. With `memory`, T is 1.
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

    frames, result = np.require(frames, requirements=["C", "W"]), np.empty_like(frames, order="C")
    device, motion = prediction.table.device, None
    if memory is not None and isinstance(denoiser, RecurrentDenoiser):
        dark = block_means(cv2.cvtColor(frames[0], cv2.COLOR_RGB2GRAY).astype(np.float32)) / np.iinfo(frames.dtype).max
        motion = torch.from_numpy(memory.tracker.feed(dark)).movedim(-1, 0)[None].to(device)

    def clean(looked_up: Tensor, source: Tensor, area: tuple[slice, slice]) -> Tensor:
        assert denoiser is not None
        if memory is None or motion is None or not isinstance(denoiser, RecurrentDenoiser):
            return denoiser(looked_up, source)
        key, blocks = (
            (area[0].start, area[1].start),
            [slice(span.start // BLOCK, -(-span.stop // BLOCK)) for span in area],
        )
        state = memory.states.pop(key, None) or denoiser.first_state(looked_up)
        frame, memory.states[key] = denoiser.step(
            looked_up[:, :, 0], source[:, :, 0], motion[..., blocks[0], blocks[1]], state
        )
        return frame[:, :, None]

    fused = network.fuses(prediction)
    as_stored = fused and (denoiser is None or denoiser.takes_stored)
    for (down, down_read, down_kept), (across, across_read, across_kept) in itertools.product(
        _spans(height, rows, halo), _spans(width, columns, halo)
    ):
        edges = [down_read.start, across_read.start, down_read.stop, across_read.stop]
        box = torch.tensor([np.divide(edges, [height, width] * 2).tolist()], device=device)
        piece, target = frames[:, down_read, across_read], result[:, down, across]
        source = stored.as_pixels(piece) if as_stored else to_tensor(piece, device)[None]
        if fused and denoiser is None and strength == 1:
            stored.look_up(source, stored.as_pixels(target), prediction, box)
            continue
        if fused:
            # bfloat16 holds each 8-bit code.
            narrow = source.dtype == torch.uint8 and denoiser is not None and torch.is_autocast_enabled("cpu")
            output = torch.empty_like(source, dtype=torch.bfloat16 if narrow else torch.float32)
            stored.look_up(source, output, prediction, box)
        else:
            output = network.look_up(source, prediction, box).clamp(0, 1)
        if denoiser is not None:
            cleaned = clean(output, source, (down_read, across_read))
            output = cleaned if denoise == 1 else output.float().lerp(cleaned.float(), denoise)
        if strength != 1:
            output = to_tensor(piece, device)[None].lerp_(output.float().clamp(0, 1), strength)
        if fused:
            stored.convert(output[..., down_kept, across_kept], stored.as_pixels(target))
        else:
            target[...] = to_array(output[0, :, :, down_kept, across_kept], frames.dtype)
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
