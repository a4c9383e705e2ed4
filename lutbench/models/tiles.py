"""Render frames of any size in bounded memory."""

import itertools
import math
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from lutbench.denoisers.base import RecurrentDenoiser, State
from lutbench.footage.motion import BLOCK, MotionTracker
from lutbench.generators import Prediction
from lutbench.models import LUTNetwork
from lutbench.ops import stored
from lutbench.ops.pictures import to_array, to_tensor

LOOKUP_PIXELS = 2**21
"""Pixels in a strip that is only looked up: all of a 1080p frame, as smaller pieces are slower."""


class Recurrence:
    """What a recurrent denoiser carries from one frame of a shot to the next: the motion, and each tile's state."""

    def __init__(self) -> None:
        self._tracker = MotionTracker()
        self._states: dict[tuple[int, int], State] = {}

    def motion(self, frames: np.ndarray, device: torch.device) -> Tensor:
        """`(T, 2, h, w)`, of the shot's next `(T, H, W, 3)` frames."""
        return torch.from_numpy(np.stack([self._tracker.feed_rgb(frame) for frame in frames])).movedim(-1, 1).to(device)

    def step(
        self, denoiser: RecurrentDenoiser, frame: Tensor, source: Tensor, motion: Tensor, tile: tuple[int, int] = (0, 0)
    ) -> Tensor:
        """`denoiser.step` on the tile that starts at this row and column."""
        state = self._states.pop(tile, None) or denoiser.first_state(frame)
        clean, self._states[tile] = denoiser.step(frame, source, motion, state)
        return clean


def blended(before: Tensor, after: Tensor, share: float) -> Tensor:
    return after if share == 1 else before.float().lerp(after.float(), share)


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
        motion = memory.motion(frames, device)

    def clean(looked_up: Tensor, source: Tensor, area: tuple[slice, slice]) -> Tensor:
        assert denoiser is not None
        if memory is None or motion is None or not isinstance(denoiser, RecurrentDenoiser):
            return denoiser(looked_up, source)
        rows, columns = (slice(span.start // BLOCK, -(-span.stop // BLOCK)) for span in area)
        pieces = looked_up[:, :, 0], source[:, :, 0], motion[..., rows, columns]
        return memory.step(denoiser, *pieces, tile=(area[0].start, area[1].start))[:, :, None]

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
            output = blended(output, clean(output, source, (down_read, across_read)), denoise)
        if strength != 1:
            output = blended(to_tensor(piece, device)[None], output.clamp(0, 1), strength)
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
