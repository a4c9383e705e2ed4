"""A light prior, read from the wavelet low band of each frame."""

import torch
from torch import Tensor, nn

from lutbench.generators import Prediction
from lutbench.ops import apply_curves_torch
from lutbench.ops.dwt import filter_bank, lowpass
from lutbench.ops.pictures import as_images
from lutbench.priors.base import Prior


class LowBandPrior(Prior):
    """A smooth map of local lighting, from each frame's wavelet low band after the predicted tone curve.

    Args:
        width: Channels of its hidden layers.
        wavelet: Any discrete PyWavelets name.
    """

    reads_features = False

    def __init__(self, width: int = 8, wavelet: str = "haar") -> None:
        super().__init__()
        filter_bank(wavelet)
        self.wavelet = wavelet
        self.layers = nn.Sequential(
            nn.Conv2d(3, width, 3, padding=1, padding_mode="replicate"), nn.ReLU(),
            nn.Conv2d(width, width, 3, padding=2, dilation=2, padding_mode="replicate"), nn.ReLU(),
            nn.Conv2d(width, 1, 3, padding=1, padding_mode="replicate"),
        )  # fmt: skip

    def forward(self, frames: Tensor, prediction: Prediction) -> Tensor:
        with torch.autocast(frames.device.type, enabled=False):
            low = lowpass(frames, self.wavelet) / 2
            if prediction.curves is not None:
                low = apply_curves_torch(low, prediction.curves.detach())
            maps = self.layers(2 * as_images(low) - 1)
            return maps.sigmoid().view(len(frames), 1, -1, *maps.shape[-2:])
