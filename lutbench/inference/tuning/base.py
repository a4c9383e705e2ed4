"""Test-time training: fitting a LUT to one clip and one style image."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Mapping

import torch
import torch.nn.functional as F
from torch import Tensor

from lutbench.backbones.moments import SMALLEST_SIDE
from lutbench.errors import LutbenchError
from lutbench.generators import Prediction
from lutbench.losses import Loss, Record, as_images, weigh
from lutbench.losses.style import Style
from lutbench.models import LUTNetwork
from lutbench.registry import Plugin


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

    def objective(self, network: LUTNetwork, frames: Tensor, style: Tensor, first: Prediction) -> "Objective":
        """The losses for this pair, as a function of a prediction near `first`."""
        side = max(SMALLEST_SIDE, round(self.side / frames.shape[2] ** 0.5 / SMALLEST_SIDE) * SMALLEST_SIDE)
        losses = {name: loss.to(frames.device) for name, loss in self.losses.items()}
        objective = Objective(network, losses, shrunk(frames, side), shrunk(style, self.side))
        with torch.no_grad():
            large, small = (as_images(network.look_up(x, first).clamp(0, 1)) for x in (frames, objective.source))
        for loss in losses.values():
            if isinstance(loss, Style):
                objective.constants |= loss.aims(large, small, style)
        return objective


@dataclasses.dataclass
class Objective:
    """The weighted losses of a prediction, on small copies of one pair."""

    network: LUTNetwork
    losses: Mapping[str, Loss]
    source: Tensor
    style: Tensor
    #: Features that no step changes, so that VGG sees the source and the style once.
    constants: dict[str, Tensor] = dataclasses.field(default_factory=dict)

    def __call__(self, prediction: Prediction) -> Tensor:
        features = prediction.features | self.constants
        prediction = dataclasses.replace(prediction, features=features)
        looked_up = self.network.look_up(self.source, prediction)
        record = Record(self.source, looked_up, looked_up.clamp(0, 1), prediction, style=self.style)
        total, _ = weigh(self.losses, record)
        self.constants |= {key: maps for key, maps in features.items() if "/source/" in key}
        if not total.isfinite():
            raise LutbenchError("test-time training diverged: lower the tuner's rate or its loss weights")
        return total


def shrunk(pictures: Tensor, side: int) -> Tensor:
    """`(B, 3, ..., S, S)` pictures at no more than `side` x `side`."""
    if pictures.shape[-1] <= side:
        return pictures
    small = F.interpolate(pictures.flatten(1, -3), (side, side), mode="bilinear", antialias=True)
    return small.unflatten(1, pictures.shape[1:-2])
