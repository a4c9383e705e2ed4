"""A loss: one training step's record in, a scalar out."""

from torch import Tensor

from lutbench.losses import Loss, Record


class EdgeLoss(Loss):
    """L1 distance between the output's and the target's differences of neighbouring pixels."""

    def forward(self, record: Record) -> Tensor:
        error = record.output - record.get("target")
        return error.diff(dim=-1).abs().mean() + error.diff(dim=-2).abs().mean()
