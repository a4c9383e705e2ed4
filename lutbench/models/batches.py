"""Render a shot several frames at a time, for a GPU: one copy to it, one lookup and one copy back for them all."""

import dataclasses
from collections.abc import Sequence

import numpy as np
import torch

from lutbench.denoisers.base import RecurrentDenoiser
from lutbench.generators import Prediction
from lutbench.models import LUTNetwork
from lutbench.models.tiles import Recurrence, blended
from lutbench.ops.pictures import to_array, to_tensor

BATCH_PIXELS = 2**24
"""Eight frames of 1080p, or two of 4K."""


@torch.no_grad()
def apply_batched(
    network: LUTNetwork,
    frames: np.ndarray,
    predictions: Sequence[Prediction],
    strength: float,
    denoise: float,
    memory: Recurrence,
) -> np.ndarray:
    """What `apply_tiled` gives for `(T, H, W, 3)` frames one by one, each under its own prediction.

    The denoiser is recurrent, or there is none. Its state stays on the device.
    """
    fields = [field for field in ("table", "curves", "vertices", "prior") if getattr(predictions[0], field) is not None]
    stacked = {field: torch.cat([getattr(one, field) for one in predictions]) for field in fields}
    prediction = dataclasses.replace(predictions[0], **stacked)  # type: ignore[arg-type]
    sources = to_tensor(frames, prediction.table.device).transpose(0, 1).contiguous()
    outputs = network.look_up(sources[:, :, None], prediction)[:, :, 0].clamp(0, 1)
    if denoise and isinstance(denoiser := network.denoiser, RecurrentDenoiser):
        motions = memory.motion(frames, sources.device)
        steps = zip(outputs.split(1), sources.split(1), motions.split(1), strict=True)
        outputs = blended(outputs, torch.cat([memory.step(denoiser, *step) for step in steps]), denoise)
    if strength != 1:
        outputs = blended(sources, outputs.clamp(0, 1), strength)
    return to_array(outputs.transpose(0, 1), frames.dtype)
