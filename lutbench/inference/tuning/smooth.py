"""Test-time training of a smooth residual on top of the network's prediction."""

import contextlib

import numpy as np
import torch
from torch import Tensor

from lutbench.generators import Generator, Prediction, identity_table
from lutbench.inference.tuning.base import Tuner
from lutbench.losses import Loss
from lutbench.models import LUTNetwork
from lutbench.ops.palettes import OPPONENT, lattice_bumps, roll_off

_SIZE = 33
_UNIT = 0.05  # the change in colour for a coefficient of 1, which is also the length of L-BFGS's first step


class SmoothTuner(Tuner):
    """Adds to the prediction a few broad bumps in colour space, fitted by L-BFGS.

    The bumps are too broad to make spots, and fade away from the colours of the keyframes.

    Args:
        start: A transfer to apply first, so that the network predicts only what is left.
        network_share: How much of the network's prediction to use.
        stiffness: Weight of the sum of the squared heights of the bumps.
    """

    def __init__(
        self,
        losses: dict[str, Loss | None],
        *,
        start: Generator | None = None,
        network_share: float = 1.0,
        stiffness: float = 0.01,
        **kwargs: int,
    ) -> None:
        super().__init__(losses, **kwargs)
        self.start, self.network_share, self.stiffness = start, network_share, stiffness

    @torch.no_grad()
    def __call__(self, network: LUTNetwork, frames: Tensor, style: Tensor) -> Prediction:
        from scipy.optimize import minimize

        bumps, opponent = lattice_bumps(_SIZE).to(frames), OPPONENT.to(frames)
        # A style in black and white, or in one tint, is not to be improved on with colours that it lacks.
        colourfulness = ((opponent[1:] @ style[0].flatten(1)).std(1).norm() / 0.02).clamp(max=1)
        directions = opponent.T * torch.stack([torch.ones_like(colourfulness), colourfulness, colourfulness])
        start, correction = self._first_guess(network, frames, style)
        if self.start is not None:
            correction = torch.einsum("oc,bc...->bo...", directions @ opponent, correction)
        first = start + correction

        def predict(heights: Tensor) -> Prediction:
            return Prediction(roll_off(first + (_UNIT * directions @ heights @ bumps).view_as(first)))

        best, lowest = first.new_zeros(3, len(bumps)), np.inf
        if not self.steps:
            return predict(best)
        objective = self.objective(network, frames, style, predict(best))
        steps = iter(range(self.steps))

        @torch.enable_grad()
        def evaluate(values: np.ndarray) -> tuple[float, np.ndarray]:
            nonlocal best, lowest
            next(steps)  # SciPy's own limit lets a line search run on
            heights = torch.tensor(values).to(first).view(3, -1).requires_grad_()
            loss = objective(predict(heights)) + self.stiffness * heights.square().sum()
            if loss < lowest:
                best, lowest = heights.detach(), loss.item()
            return loss.item(), torch.autograd.grad(loss, heights)[0].flatten().double().cpu().numpy()

        with contextlib.suppress(StopIteration):
            minimize(evaluate, np.zeros(best.numel()), method="L-BFGS-B", jac=True)
        return predict(best)

    def _first_guess(self, network: LUTNetwork, frames: Tensor, style: Tensor) -> tuple[Tensor, Tensor]:
        """The table of the start, and what the network would add to it."""
        table = identity_table(_SIZE).to(frames)[None]
        if self.start is not None:
            start = self.start.to(frames.device)(frames, style)
            table, frames = network.look_up(table, start), network.look_up(frames, start).clamp(0, 1)
        if not self.network_share:
            return table, torch.zeros_like(table)
        inside = table.clamp(0, 1)
        return table, self.network_share * (network.look_up(inside, network.predict(frames, style)) - inside)
