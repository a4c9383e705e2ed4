"""A prior with no weights: how bright each place's surroundings are."""

import torch
import torch.nn.functional as F
from torch import Tensor

from lutbench.generators import Prediction
from lutbench.ops import apply_curves_torch
from lutbench.ops.dwt import filter_bank, lowpass
from lutbench.priors.base import Prior


class SurroundPrior(Prior):
    """Each frame's wavelet low band after the predicted curves, as one blurred grey.

    Args:
        wavelet: Any discrete PyWavelets name.
        blur: Passes of a 3x3 mean. More give wider surroundings.
    """

    reads_features = False

    def __init__(self, wavelet: str = "haar", blur: int = 2) -> None:
        super().__init__()
        filter_bank(wavelet)
        self.wavelet, self.blur = wavelet, blur

    def forward(self, frames: Tensor, prediction: Prediction) -> Tensor:
        with torch.autocast(frames.device.type, enabled=False):
            low = lowpass(frames.float(), self.wavelet) / 2
            if prediction.curves is not None:
                low = apply_curves_torch(low, prediction.curves.detach())
            grey = low.mean(1)
            for _ in range(self.blur):
                grey = F.avg_pool2d(grey, 3, 1, 1, count_include_pad=False)
            return grey[:, None]
