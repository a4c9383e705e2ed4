"""WaveLUT's generator: basis 4D LUTs, mixed by weights read from a clip and from its wavelet low band."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lutbench.generators.base import Generator
from lutbench.ops.convolution import ClipConv, RectifyForNorm
from lutbench.ops.dwt import filter_bank, lowpass
from lutbench.ops.tables import Prediction, identity_table, mix

STRIDE = 32
"""The encoder halves its input five times."""

SMALLEST_SIDE = 128
"""Instance norm needs more than one value, and the low band of such a frame ends at 2x2."""


def stage_widths(width: int) -> list[int]:
    """Channels after each of the encoder's five stages."""
    return [width, 2 * width, 4 * width, 8 * width, 8 * width]


class WaveletBases(Generator):
    """WaveLUT's wavelet-prior 4D LUT: learned bases, mixed by weights from a 3D-conv encoder.

    Args:
        size: Grid points on each colour axis.
        prior_size: Grid points on the fourth axis.
        bases: Number of basis LUTs.
        width: Channels of the encoder's first stage.
        wavelet: Any discrete PyWavelets name; null leaves the low band out, as FastLLVE does.
        merge: The low band's share in the mixing weights; 0 uses the clip's weights alone.
        dropout: Dropout ahead of the weight head.
        thumbnail: Look at a copy of the whole frame of this side, instead of the full frames or crops.
    """

    def __init__(
        self,
        size: int = 33,
        prior_size: int = 33,
        bases: int = 3,
        width: int = 8,
        wavelet: str | None = "haar",
        merge: float = 0.1,
        dropout: float = 0.5,
        thumbnail: int | None = None,
    ) -> None:
        super().__init__()
        if min(size, prior_size) < 2 or min(bases, width) < 1:
            raise ValueError("size and prior_size must be at least 2, and bases and width at least 1")
        if wavelet is not None:
            filter_bank(wavelet)
        elif merge:
            raise ValueError("merge needs a wavelet: set merge to 0, or name one")
        self.wavelet, self.merge, self.thumbnail = wavelet, merge, thumbnail

        widths = stage_widths(width)
        layers: list[nn.Module] = []
        for inputs, outputs in zip([3, *widths], widths, strict=False):
            layers += [
                ClipConv(inputs, outputs, stride=2),
                RectifyForNorm(0.2),
                nn.InstanceNorm3d(outputs, affine=True),
            ]
        self.encoder = nn.Sequential(*layers[:-1])
        self.dropout = nn.Dropout(dropout)
        self.head = nn.Linear(widths[-1] * 16, bases)
        nn.init.ones_(self.head.bias)
        tables = torch.zeros(bases, 3, prior_size, size, size, size)
        tables[0] = identity_table(size)[:, None]
        self.bases = nn.Parameter(tables)

    def forward(self, frames: Tensor, style: Tensor | None = None) -> Prediction:
        padded = _pad(frames)
        features = {"clip": self.encoder(padded)}
        weights = self._weigh(features["clip"])
        if self.wavelet is not None:
            features["low_band"] = self.encoder(lowpass(padded, self.wavelet))
            if self.merge:
                weights = torch.lerp(weights, self._weigh(features["low_band"]), self.merge)
        table = mix(weights, self.bases)
        return Prediction(table, extrapolate=True, bases=self.bases, weights=weights, features=features)

    def _weigh(self, encoded: Tensor) -> Tensor:
        # The weights scale the whole picture, so bfloat16's 8 bits would show as flicker.
        with torch.autocast(encoded.device.type, enabled=False):
            code = F.adaptive_avg_pool2d(self.dropout(encoded.float()).mean(2), 4)
            return self.head(code.flatten(1))


def _pad(frames: Tensor) -> Tensor:
    below, right = (max(-side % STRIDE, SMALLEST_SIDE - side) for side in frames.shape[-2:])
    return F.pad(frames, (0, right, 0, below, 0, 0), mode="replicate") if below or right else frames
