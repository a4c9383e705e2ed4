"""A predicted colour mapping, and the tables that it is made of."""

from dataclasses import dataclass, field

import torch
from torch import Tensor


@dataclass(frozen=True)
class Prediction:
    """The colour mapping of each clip in a batch. Colours pass `curves`, then `vertices`, then `table`."""

    #: Output colours (not offsets), `(B, 3, D, D, D)` with axes [channel, b, g, r], or `(B, 3, E, D, D, D)`
    #: with axes [channel, e, b, g, r]. B may be 1 for a table that all clips share.
    table: Tensor
    #: Per-channel 1D LUTs, `(B, 3, K)`, sampled uniformly over [0, 1].
    curves: Tensor | None = None
    #: Where the table's grid points lie on r, g and b, `(B, 3, D)`, rising from 0 to 1. None is uniform.
    vertices: Tensor | None = None
    #: Whether coordinates outside [0, 1] continue the table linearly. Otherwise they are clamped.
    extrapolate: bool = False
    #: The tables that were mixed, `(N, 3, ...)`, for regularisers.
    bases: Tensor | None = None
    #: The mixing weights, `(B, N)`, for regularisers.
    weights: Tensor | None = None
    #: Anything that a prior or a loss may want, so that an encoder runs once.
    features: dict[str, Tensor] = field(default_factory=dict)
    #: The fourth coordinate, `(B, 1, T or 1, h, w)`, covering the whole frame. The prior fills it in.
    prior: Tensor | None = None


def identity_table(size: int) -> Tensor:
    """The `(3, size, size, size)` table that changes nothing."""
    ramp = torch.linspace(0, 1, size)
    blue, green, red = torch.meshgrid(ramp, ramp, ramp, indexing="ij")
    return torch.stack([red, green, blue])


def mix(weights: Tensor, bases: Tensor) -> Tensor:
    """`(B, N)` weights and `(N, ...)` bases give `(B, ...)` tables, in float32 even under mixed precision."""
    with torch.autocast(bases.device.type, enabled=False):
        return torch.tensordot(weights.to(bases.dtype), bases, dims=1)


def smoothstep(value: Tensor, start: float, stop: float) -> Tensor:
    """0 below `start`, 1 above `stop`, and smooth between."""
    share = ((value - start) / (stop - start)).clamp(0, 1)
    return share * share * (3 - 2 * share)
