"""Test-time training: fitting a LUT to one clip and one style image."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping

import torch
import torch.nn.functional as F
from torch import Tensor

from lutbench.backbones.moments import SMALLEST_SIDE
from lutbench.errors import LutbenchError
from lutbench.generators import Prediction
from lutbench.losses import Loss, Record, weigh
from lutbench.models import LUTNetwork
from lutbench.registry import Plugin

Objective = Callable[[Prediction], Tensor]


class Tuner(Plugin, ABC):
    """Improves on a network's prediction for one pair, and leaves the network as it was.

    Args:
        losses: The terms of the objective, by name. null drops one.
        steps: Passes forward and back.
        side: The losses see copies of the keyframes with as many pixels in all as a square of this side.
    """

    kind = "tuners"

    def __init__(self, losses: dict[str, Loss | None], steps: int = 20, side: int = 256) -> None:
        self.losses = {name: loss for name, loss in losses.items() if loss is not None}
        if not self.losses or steps < 0 or side < SMALLEST_SIDE:
            raise ValueError(f"a tuner needs a loss, steps of at least 0 and a side of at least {SMALLEST_SIDE}")
        self.steps, self.side = steps, side

    @abstractmethod
    def __call__(self, network: LUTNetwork, frames: Tensor, style: Tensor) -> Prediction:
        """The tuned prediction for keyframes, `(1, 3, T, S, S)`, and a style, `(1, 3, S, S)`, both in [0, 1]."""

    def objective(self, network: LUTNetwork, frames: Tensor, style: Tensor, first: Prediction) -> Objective:
        """The losses for this pair, as a function of a prediction near `first`.

        A loss may have `prepare(large, small)`. It is given the records of `first` at full size and at the size
        of the steps, and what it returns is in `prediction.features` at every step.
        """
        side = max(SMALLEST_SIDE, round(self.side / frames.shape[2] ** 0.5 / SMALLEST_SIDE) * SMALLEST_SIDE)
        losses = {name: loss.to(frames.device) for name, loss in self.losses.items()}
        source, small_style = shrunk(frames, side), shrunk(style, self.side)
        first = dataclasses.replace(first, features={})  # which are of the network's own copies
        constants: dict[str, Tensor] = {}
        with torch.no_grad():
            large, small = _record(network, first, frames, style, {}), _record(network, first, source, small_style, {})
            for loss in losses.values():
                if hasattr(loss, "prepare"):
                    constants |= loss.prepare(large, small)  # type: ignore[operator]
        return lambda prediction: _total(losses, _record(network, prediction, source, small_style, constants))


def _record(
    network: LUTNetwork, prediction: Prediction, source: Tensor, style: Tensor, known: dict[str, Tensor]
) -> Record:
    looked_up = network.look_up(source, prediction)
    return Record(
        source,
        looked_up,
        looked_up.clamp(0, 1),
        dataclasses.replace(prediction, features=prediction.features | known),
        style=style,
    )


def _total(losses: Mapping[str, Loss], record: Record) -> Tensor:
    total, _ = weigh(losses, record)
    if not total.isfinite():
        raise LutbenchError("test-time training diverged: lower the tuner's rate or its loss weights")
    return total


def shrunk(pictures: Tensor, side: int) -> Tensor:
    """`(B, 3, ..., S, S)` pictures at no more than `side` x `side`."""
    if pictures.shape[-1] <= side:
        return pictures
    small = F.interpolate(pictures.flatten(1, -3), (side, side), mode="bilinear", antialias=True)
    return small.unflatten(1, pictures.shape[1:-2])
