"""The denoiser of FastLLVE and WaveLUT."""

import torch
from torch import Tensor, nn

from lutbench.denoisers.base import Denoiser
from lutbench.ops.convolution import ClipConv


class DDFN(Denoiser):
    """A one-block 3D deep dense fusion network: plain and dilated convolutions side by side.

    Args:
        width: Channels of each branch.
        residual: Predict a correction, starting from none, which suits short training. The paper's network
            predicts the picture itself.
    """

    halo = 6

    def __init__(self, width: int = 16, residual: bool = False) -> None:
        super().__init__()
        self.residual = residual
        self.first = nn.Sequential(_Branches(3, width), *_layer(4 * width, 2 * width, kernel=1))
        self.second = nn.Sequential(_Branches(2 * width, width), *_layer(4 * width, 2 * width, kernel=1))
        self.out = ClipConv(4 * width, 3, kernel=1)
        if residual:
            for parameter in self.out.parameters():
                nn.init.zeros_(parameter)

    def forward(self, frames: Tensor, source: Tensor) -> Tensor:
        first = self.first(frames)
        result = self.out(_join(first, self.second(first)))
        return frames + result if self.residual else result


class _Branches(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.plain = _layer(inputs, width)
        self.dilated = _layer(inputs, width, dilation=2)
        self.after_plain = _layer(width, width, dilation=2)
        self.after_dilated = _layer(width, width)

    def forward(self, x: Tensor) -> Tensor:
        plain, dilated = self.plain(x), self.dilated(x)
        return _join(plain, dilated, self.after_plain(plain), self.after_dilated(dilated))


def _layer(inputs: int, outputs: int, kernel: int = 3, dilation: int = 1) -> nn.Sequential:
    return nn.Sequential(ClipConv(inputs, outputs, kernel, dilation=dilation), nn.ReLU(inplace=True))


def _join(*maps: Tensor) -> Tensor:
    """Concatenate channels, and stay channels-last."""
    return torch.cat([x.movedim(1, -1) for x in maps], -1).movedim(-1, 1)
