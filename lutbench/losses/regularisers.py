"""Penalties on neighbouring entries of a LUT."""

import itertools
from typing import Any, Literal

import torch
from torch import Tensor

from lutbench.losses.base import Loss, Record


class _Regulariser(Loss):
    """A penalty on each step between neighbours: its mean over channels and positions, summed over axes.

    Args:
        weight: Multiplies this term in the total.
        of: Penalise the generator's bases (summed over them) or each predicted table (averaged over the batch).
        edge_weight: Multiplies the penalty on the first and last step of each axis.
    """

    def __init__(self, weight: float = 1.0, of: Literal["bases", "table"] = "bases", edge_weight: float = 1.0) -> None:
        super().__init__(weight)
        self.of, self.edge_weight = of, edge_weight

    def penalty(self, record: Record, falls_only: bool, squared: bool) -> Tensor:
        tables = record.get(self.of)
        mean = _StepPenalty.apply(tables, falls_only, squared, self.edge_weight)
        return mean * len(tables) if self.of == "bases" else mean


class Smoothness(_Regulariser):
    """Squared differences between neighbouring LUT entries, plus the mean squared mixing weight.

    Args:
        steps: Weight of the differences.
        mixing: Weight of the mean squared mixing weight.
    """

    def __init__(self, *, steps: float = 1.0, mixing: float = 1.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.steps, self.mixing = steps, mixing

    def forward(self, record: Record) -> Tensor:
        loss = record.output.new_zeros(())
        if self.steps:
            loss = loss + self.steps * self.penalty(record, falls_only=False, squared=True)
        if self.mixing:
            loss = loss + self.mixing * record.get("weights").float().square().mean()
        return loss


class Monotonicity(_Regulariser):
    """How far LUT entries fall where their input rises.

    Args:
        squared: Square each fall, as NLUT does.
    """

    def __init__(self, *, squared: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.squared = squared

    def forward(self, record: Record) -> Tensor:
        return self.penalty(record, falls_only=True, squared=self.squared)


class _StepPenalty(torch.autograd.Function):
    """Value and gradient in one go: autograd would keep a dozen copies of a ten-million-entry table."""

    @staticmethod
    def forward(ctx: Any, tables: Tensor, falls_only: bool, squared: bool, edge_weight: float) -> Tensor:
        value, gradient = tables.new_zeros(()), torch.zeros_like(tables, memory_format=torch.contiguous_format)
        channels = tables.flatten(0, 1)
        # On the CPU, a few channels at a time stay in the cache.
        together = max(1, 2**20 // channels[0].numel()) if tables.is_cpu else len(channels)
        pieces = zip(channels.split(together), gradient.flatten(0, 1).split(together), strict=True)
        for (piece, its_gradient), axis in itertools.product(pieces, range(1, channels.ndim)):
            steps = piece.shape[axis] - 1
            falls = piece.narrow(axis, 0, steps) - piece.narrow(axis, 1, steps)
            if falls_only:
                falls.relu_()
            slope = falls if squared else falls.sign()
            if edge_weight != 1:
                slope = slope.clone()
                for edge in {0, steps - 1}:
                    slope.select(axis, edge).mul_(edge_weight)
            count = len(channels) * falls[0].numel()
            value.add_(torch.dot(slope.flatten(), falls.flatten()), alpha=1 / count)
            scale = (2 if squared else 1) / count
            its_gradient.narrow(axis, 0, steps).add_(slope, alpha=scale)
            its_gradient.narrow(axis, 1, steps).sub_(slope, alpha=scale)
        ctx.save_for_backward(gradient)
        return value

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        return upstream * ctx.saved_tensors[0], None, None, None
