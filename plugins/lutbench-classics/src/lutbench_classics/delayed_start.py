"""AdaInt's training schedule."""

from typing import Any

import torch

from lutbench.errors import unknown
from lutbench.training import LUTModule


class DelayedStart(LUTModule):
    """Keeps some parameters still for the first steps, as AdaInt does with its grid.

    Args:
        frozen_steps: For how many steps to hold the parameters whose name has this part, such as
            {intervals: 22500}.
    """

    def __init__(self, *, frozen_steps: dict[str, int] | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.frozen_steps = frozen_steps or {}
        parts = {part for name, _ in self.named_parameters() for part in name.split(".")}
        for part in self.frozen_steps.keys() - parts:
            raise unknown("parameter name in frozen_steps", part, filter(str.isidentifier, parts))

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        frozen = {part for part, steps in self.frozen_steps.items() if self.global_step < steps}
        for name, parameter in self.named_parameters():
            if frozen.intersection(name.split(".")):
                # Adam passes over these, and unlike `requires_grad` this does not upset several devices.
                parameter.grad = None
