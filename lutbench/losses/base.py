"""What a loss is given, and what it must provide."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from lutbench.errors import LutbenchError
from lutbench.ops.tables import Prediction
from lutbench.registry import Plugin


@dataclass(frozen=True)
class Record:
    """One training step. Clips are float32 `(B, 3, T, H, W)`; inputs are in [0, 1] and results near it."""

    source: Tensor
    #: Straight out of the lookup, before any clamping or denoising.
    looked_up: Tensor
    output: Tensor
    prediction: Prediction
    target: Tensor | None = None
    #: `(B, 3, H, W)`.
    style: Tensor | None = None

    def get(self, field: str) -> Tensor:
        """A field of the record or of its prediction, such as `target` or `bases`, that must be filled."""
        value = getattr(self if hasattr(self, field) else self.prediction, field, None)
        if value is None:
            source = "dataset" if field in ("target", "style") else "generator"
            raise LutbenchError(f"it needs '{field}', which this {source} does not give")
        return value


class Loss(nn.Module, Plugin, ABC):
    """One term of the training objective.

    Args:
        weight: Multiplies this term in the total.
    """

    kind = "losses"

    def __init__(self, weight: float = 1.0) -> None:
        super().__init__()
        self.weight = weight

    @abstractmethod
    def forward(self, record: Record) -> Tensor:
        """A scalar, not yet weighted. Read optional fields with `record.get`. Runs with autocast off."""


def weigh(losses: Mapping[str, Loss], record: Record) -> tuple[Tensor, dict[str, Tensor]]:
    """The weighted total, and each term before weighting."""
    terms = {}
    with torch.autocast(record.source.device.type, enabled=False):
        for name, loss in losses.items():
            try:
                terms[name] = loss(record)
            except LutbenchError as error:
                raise LutbenchError(f"loss '{name}' ({type(loss).__name__}): {error}") from error
    return torch.stack([losses[name].weight * term for name, term in terms.items()]).sum(), terms
