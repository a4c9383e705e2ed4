"""Closed-form colour transfers. They have no weights and download nothing."""

from abc import abstractmethod

import torch
from torch import Tensor

from lutbench.errors import LutbenchError
from lutbench.generators.base import Generator
from lutbench.ops.palettes import OPPONENT, match_gaussians
from lutbench.ops.tables import Prediction, identity_table

_RGB_TO_LMS = torch.tensor([[0.3811, 0.5783, 0.0402], [0.1967, 0.7244, 0.0782], [0.0241, 0.1288, 0.8444]])
_ONE_CODE = 1 / 255


def required(style: Tensor | None, generator: Generator) -> Tensor:
    """The style image of a generator that cannot do without one."""
    if style is None:
        raise LutbenchError(f"{type(generator).__name__} needs a style image, which this dataset does not give")
    return style


class Identity(Generator):
    """Changes nothing: the row that every table needs."""

    def forward(self, frames: Tensor, style: Tensor | None = None) -> Prediction:
        return Prediction(identity_table(2).to(frames.device)[None])


class _Transfer(Generator):
    """Moves the statistics of a clip's colours to those of the style's.

    Args:
        size: Points on each axis of the LUT.
        max_gain: The most that differences between colours are stretched, lest noise turn into colour.
            null is the method as published.
    """

    def __init__(self, size: int = 33, max_gain: float | None = 4.0) -> None:
        super().__init__()
        if size < 2 or (max_gain is not None and not max_gain >= 1):
            raise ValueError("size must be at least 2, and max_gain at least 1")
        self.size, self.max_gain = size, max_gain or torch.inf

    def forward(self, frames: Tensor, style: Tensor | None = None) -> Prediction:
        grid = identity_table(self.size).to(frames.device)
        with torch.autocast(frames.device.type, enabled=False):
            colours = self.transfer(
                grid.flatten(1), frames.flatten(2).float(), required(style, self).flatten(2).float()
            )
        return Prediction(colours.unflatten(2, grid.shape[1:]))

    @abstractmethod
    def transfer(self, colours: Tensor, content: Tensor, style: Tensor) -> Tensor:
        """Map `(3, K)` colours to `(B, 3, K)`, given the `(B, 3, N)` pixels of content and style."""


class Reinhard(_Transfer):
    """Matches mean and deviation on each axis of a logarithmic opponent space (Reinhard et al., 2001)."""

    def transfer(self, colours: Tensor, content: Tensor, style: Tensor) -> Tensor:
        to_lms, opponent = _RGB_TO_LMS.to(colours), OPPONENT.to(colours)
        colours, content, style = (opponent @ (to_lms @ rgb + _ONE_CODE).log() for rgb in (colours, content, style))
        (ours, our_mean), (theirs, their_mean) = (
            torch.std_mean(pixels, 2, correction=0, keepdim=True) for pixels in (content, style)
        )
        gain = ((theirs + 1e-4) / (ours + 1e-4)).clamp(max=self.max_gain)
        logarithms = opponent.T @ ((colours - our_mean) * gain + their_mean)
        return to_lms.inverse() @ (logarithms.clamp(max=2).exp() - _ONE_CODE)


class MKL(_Transfer):
    """The linear map that matches mean and covariance while moving colours least (Pitié and Kokaram, 2007)."""

    def transfer(self, colours: Tensor, content: Tensor, style: Tensor) -> Tensor:
        return match_gaussians(colours, content, style, self.max_gain)
