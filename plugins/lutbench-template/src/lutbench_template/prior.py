"""A prior: each pixel's fourth coordinate."""

import torch.nn.functional as F
from torch import Tensor

from lutbench.generators import Prediction
from lutbench.priors import Prior


class LocalBrightness(Prior):
    """How bright each pixel's surroundings are, so that one colour can map differently in shadow and light.

    Args:
        cells: The frame is averaged over this many cells each way. Fewer give a smoother map.
    """

    def __init__(self, cells: int = 8) -> None:
        super().__init__()
        if cells < 1:
            raise ValueError("cells must be at least 1")
        self.cells = cells

    def forward(self, frames: Tensor, prediction: Prediction) -> Tensor:
        brightness = F.adaptive_avg_pool2d(frames.amax(1), self.cells)
        return brightness.sqrt()[:, None]
