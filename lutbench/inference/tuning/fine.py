"""The paper's test-time training."""

import copy
import dataclasses

import torch
from torch import Tensor, nn
from tqdm import trange

from lutbench import spec
from lutbench.errors import LutbenchError
from lutbench.generators import Prediction
from lutbench.inference.tuning.base import Tuner
from lutbench.losses import Loss
from lutbench.models import LUTNetwork


class FineTuner(Tuner):
    """The paper's test-time training: Adam on a copy of the whole generator.

    Args:
        lr: Adam's learning rate.
        update_bases: Tune the bases too, and not only what predicts their weights.
        pretrained: Start from the trained weights. Otherwise the generator is initialised afresh.
        clip_norm: The most that the gradient's norm may be.
    """

    def __init__(
        self,
        losses: dict[str, Loss | None],
        *,
        lr: float = 1e-4,
        update_bases: bool = True,
        pretrained: bool = True,
        clip_norm: float = 0.2,
        **kwargs: int,
    ) -> None:
        super().__init__(losses, **kwargs)
        self.lr, self.update_bases, self.pretrained, self.clip_norm = lr, update_bases, pretrained, clip_norm

    @torch.enable_grad()
    def __call__(self, network: LUTNetwork, frames: Tensor, style: Tensor) -> Prediction:
        network = copy.deepcopy(network)
        if not self.pretrained:
            fresh = spec.build(spec.describe(network.generator), type(network.generator))
            network.generator = fresh.to(frames.device)
        tuned = list(network.eval().requires_grad_().parameters())
        first = network.predict(frames, style)
        if tuned and not self.update_bases:
            if first.weights is None:
                raise LutbenchError(f"update_bases is off, but {type(network.generator).__name__} mixes no bases")
            # Whatever the weights do not depend on belongs to the bases.
            slopes = torch.autograd.grad(first.weights.sum(), tuned, allow_unused=True)
            tuned = [parameter for parameter, slope in zip(tuned, slopes, strict=True) if slope is not None]
        if not tuned:
            raise LutbenchError(f"{type(network.generator).__name__} has no weights for FineTuner to tune")
        objective = self.objective(network, frames, style, first)
        optimiser = torch.optim.Adam(tuned, self.lr, fused=True)
        for _ in trange(self.steps, desc="tuning", leave=False, delay=3, disable=None):
            optimiser.zero_grad()
            objective(dataclasses.replace(network.predict(frames, style), features={})).backward(inputs=tuned)
            nn.utils.clip_grad_norm_(tuned, self.clip_norm)
            optimiser.step()
        with torch.no_grad():
            return network.predict(frames, style)
