"""The two fusions of WaveLUT's ablation."""

import torch.nn.functional as F
from torch import Tensor

from lutbench.priors.base import Fusion


class DynamicFusion(Fusion):
    """WaveLUT's fusion: each row of the lighting map attends to the rows of the intensity map.

    Args:
        dropout: Dropout on the attended rows.
    """

    def __init__(self, dropout: float = 0.5) -> None:
        super().__init__()
        self.dropout = dropout

    def forward(self, intensity: Tensor, lighting: Tensor) -> Tensor:
        attention = (lighting @ intensity.mT).softmax(-1)
        return intensity + F.dropout(attention @ intensity, self.dropout, self.training)


class StaticFusion(Fusion):
    """A fixed weighted sum of the intensity and lighting maps.

    Args:
        intensity: Weight of the intensity map.
        lighting: Weight of the lighting map.
        dropout: Dropout on the lighting map's term, as `DynamicFusion` has on its own.
    """

    def __init__(self, intensity: float = 1.0, lighting: float = 1.0, dropout: float = 0.0) -> None:
        super().__init__()
        self.intensity, self.lighting, self.dropout = intensity, lighting, dropout

    def forward(self, intensity: Tensor, lighting: Tensor) -> Tensor:
        return self.intensity * intensity + self.lighting * F.dropout(lighting, self.dropout, self.training)
