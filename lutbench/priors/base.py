"""The base classes of priors and of the fusions that they take."""

from abc import ABC, abstractmethod

from torch import Tensor, nn

from lutbench.generators import Prediction
from lutbench.registry import Plugin


class Prior(nn.Module, Plugin, ABC):
    """Gives each pixel its fourth coordinate in a 4D LUT."""

    kind = "priors"

    #: Whether it needs more of the prediction than the mapping. If not, `enhance` runs the generator less often.
    reads_features: bool = True

    @abstractmethod
    def forward(self, frames: Tensor, prediction: Prediction) -> Tensor:
        """From what the generator saw, `(B, 3, T, H, W)` in [0, 1], and what it predicted.

        Returns `(B, 1, T or 1, h, w)`, of any size: it is stretched over the frame. The table spans [0, 1].
        """


class Fusion(nn.Module, Plugin, ABC):
    """Combines a clip's intensity map with the lighting map of its wavelet low band."""

    kind = "fusions"

    @abstractmethod
    def forward(self, intensity: Tensor, lighting: Tensor) -> Tensor:
        """Both maps, and the result, are `(B, 1, T, H, W)` and unbounded."""
