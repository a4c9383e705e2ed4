"""The small network that all four methods share, from Zeng et al."""

from abc import abstractmethod

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lutbench.generators import Generator, Prediction
from lutbench.losses import as_images

STRIDE = 32


class CodeGenerator(Generator):
    """Reduces each frame's thumbnail to a code with five strided convolutions. A clip's codes are averaged.

    Args:
        width: Channels of the first convolution.
        thumbnail: Side of the copy of the frame that the network looks at; a multiple of 32.
        pooled: Side to which the last map is averaged down; None keeps it whole.
    """

    def __init__(self, width: int, thumbnail: int, pooled: int | None) -> None:
        super().__init__()
        if width < 1 or thumbnail < STRIDE or thumbnail % STRIDE:
            raise ValueError(f"width must be at least 1, and thumbnail a multiple of {STRIDE}")
        self.thumbnail, self.pooled = thumbnail, pooled or thumbnail // STRIDE
        widths = [width, 2 * width, 4 * width, 8 * width, 8 * width]
        self.code_length = widths[-1] * self.pooled**2
        layers: list[nn.Module] = []
        for inputs, outputs in zip([3, *widths], widths, strict=False):
            convolution = nn.Conv2d(inputs, outputs, 3, stride=2, padding=1)
            nn.init.xavier_normal_(convolution.weight)
            # One group per channel is instance norm, and it keeps the channels-last layout.
            layers += [convolution, nn.LeakyReLU(0.2), nn.GroupNorm(outputs, outputs)]
        self.encoder = nn.Sequential(*layers[:-1], nn.Dropout(0.5))

    def forward(self, frames: Tensor, style: Tensor | None = None) -> Prediction:
        # On the CPU, group norm's gradient in bfloat16 takes longer than the whole network does in float32.
        with torch.autocast("cpu", enabled=False):
            maps = self.encoder(as_images(frames).contiguous(memory_format=torch.channels_last))
        # What follows scales the whole picture, so bfloat16's 8 bits would show.
        with torch.autocast(frames.device.type, enabled=False):
            codes = F.adaptive_avg_pool2d(maps.float(), self.pooled)
            return self.decode(codes.reshape(len(frames), -1, self.code_length).mean(1))

    @abstractmethod
    def decode(self, code: Tensor) -> Prediction:
        """The LUT for each `(B, code_length)` float32 code."""
