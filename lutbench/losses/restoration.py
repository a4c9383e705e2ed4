"""A loss on noise and detail that does not mind exposure or colour."""

import torch
from torch import Tensor

from lutbench.losses.base import Loss, Record


class Restoration(Loss):
    """The logarithm of each example's squared error, once its target has been given the colours of the lookup.

    Args:
        weight: Multiplies this term in the total.
        shimmer: Weight of the error's change from frame to frame.
        floor: Added to each error, so that a nearly perfect example does not take over.
    """

    def __init__(self, weight: float = 1.0, shimmer: float = 0.25, floor: float = 5e-5) -> None:
        super().__init__(weight)
        self.shimmer, self.floor = shimmer, floor

    def forward(self, record: Record) -> Tensor:
        error = record.output - recoloured(record.get("target"), record.looked_up.detach().clamp(0, 1))
        cost = error.square().flatten(1).mean(1)
        if self.shimmer and error.shape[2] > 1:
            cost = cost + self.shimmer * error.diff(dim=2).square().flatten(1).mean(1)
        return (cost / self.floor).log1p().mean()


@torch.no_grad()
def recoloured(clips: Tensor, like: Tensor) -> Tensor:
    """`(B, 3, T, H, W)` clips under the smooth colour map that brings each closest to `like`."""
    pixels = clips.flatten(2)
    squares = pixels * pixels
    terms = pixels.sqrt(), pixels, squares, squares * pixels
    given, wanted = torch.cat([term[..., ::7] for term in terms], 1).double(), like.flatten(2)[..., ::7].double()
    given_mean, wanted_mean = given.mean(2, keepdim=True), wanted.mean(2, keepdim=True)
    given = given - given_mean
    ridge = 1e-6 * given.shape[2] * torch.eye(given.shape[1], device=clips.device)
    matrix = torch.linalg.solve(given @ given.mT + ridge, given @ (wanted - wanted_mean).mT).mT
    result = (wanted_mean - matrix @ given_mean).float().expand_as(pixels).clone()
    for part, term in zip(matrix.float().split(3, 2), terms, strict=True):
        result.baddbmm_(part, term)
    return result.view_as(clips)
