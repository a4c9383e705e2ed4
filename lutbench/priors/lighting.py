"""WaveLUT's lookup prior, decoded from the generator's features."""

import itertools

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lutbench.errors import LutbenchError
from lutbench.generators import Prediction
from lutbench.generators.wavelet import stage_widths
from lutbench.ops.convolution import ClipUpConv, RectifyForNorm
from lutbench.priors.base import Fusion, Prior


class LightingPrior(Prior):
    """Decodes an intensity map from the clip and fuses it with a lighting map from its wavelet low band.

    Args:
        fusion: How the two maps combine; null uses the intensity map alone, as FastLLVE does.
        width: The generator's `width`.
        per_frame: Keep a map for each frame. Otherwise one serves the clip, which blurs under motion.
    """

    def __init__(self, fusion: Fusion | None = None, width: int = 8, per_frame: bool = False) -> None:
        super().__init__()
        self.fusion, self.per_frame = fusion, per_frame
        widths = [*reversed(stage_widths(width)), 1]
        self.channels = widths[0]
        layers: list[nn.Module] = []
        for inputs, outputs in itertools.pairwise(widths):
            layers += [nn.InstanceNorm3d(inputs, affine=True), ClipUpConv(inputs, outputs), RectifyForNorm(0.2)]
        self.decoder = nn.Sequential(*layers[:-1])

    def forward(self, frames: Tensor, prediction: Prediction) -> Tensor:
        height, width = frames.shape[-2:]
        prior = self._decode(prediction, "clip")[..., :height, :width]
        if self.fusion is not None:
            lighting = F.interpolate(self._decode(prediction, "low_band")[:, 0], scale_factor=2, mode="bilinear")
            # Unscaled attention logits are sums over a whole row, too large for 16 bits.
            with torch.autocast(frames.device.type, enabled=False):
                prior = self.fusion(prior, lighting[:, None, :, :height, :width])
        if self.per_frame or prior.shape[2] == 1:
            return prior
        # The authors' network leaves the first frame out of the mean.
        return prior[:, :, 1:].mean(2, keepdim=True)

    def _decode(self, prediction: Prediction, name: str) -> Tensor:
        encoded = prediction.features.get(name)
        if encoded is None:
            raise LutbenchError(
                f"LightingPrior needs the generator's '{name}' features: "
                "use WaveletBases, and give it a wavelet if the prior has a fusion"
            )
        if encoded.shape[1] != self.channels:
            raise LutbenchError("model.prior.width must equal model.generator.width")
        return self.decoder(encoded).float()
