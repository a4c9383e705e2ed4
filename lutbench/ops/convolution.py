"""Convolutions over clips, `(B, C, T, H, W)`, that skip the work that a single frame does not need."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class ClipConv(nn.Conv3d):
    """A convolution with a cubic kernel and zero padding, strided or dilated in space only."""

    def __init__(self, inputs: int, outputs: int, kernel: int = 3, stride: int = 1, dilation: int = 1) -> None:
        reach = kernel // 2
        padding = (reach, reach * dilation, reach * dilation)
        super().__init__(inputs, outputs, kernel, (1, stride, stride), padding, (1, dilation, dilation))

    def forward(self, x: Tensor) -> Tensor:
        step = self.dilation[-1]
        if step == 1:
            return self._undilated(x)
        # On the CPU, a dilated convolution in bfloat16 and channels-last sometimes returns a non-finite weight
        # gradient. A plain convolution of each of the interleaved sub-grids is the same function.
        batch, _, frames, height, width = x.shape
        if height % step or width % step:
            x = F.pad(x, (0, -width % step, 0, -height % step))
        rows, columns = x.shape[-2] // step, x.shape[-1] // step
        grids = x.movedim(1, -1).reshape(batch, frames, rows, step, columns, step, -1).permute(0, 3, 5, 1, 2, 4, 6)
        y = self._undilated(grids.reshape(batch * step**2, frames, rows, columns, -1).movedim(-1, 1))
        woven = y.movedim(1, -1).reshape(batch, step, step, frames, rows, columns, -1).permute(0, 3, 4, 1, 5, 2, 6)
        return woven.reshape(batch, frames, rows * step, columns * step, -1).movedim(-1, 1)[..., :height, :width]

    def _undilated(self, x: Tensor) -> Tensor:
        reach = self.kernel_size[0] // 2
        if x.shape[2] == 2:
            return self._undilated(_third_frame(x))[:, :, :2]
        if x.shape[2] > 1:
            if _would_unfold(x):
                return torch.mkldnn_convolution(
                    _channels_last(x), self.weight, self.bias, [reach] * 3, self.stride, [1] * 3, 1
                )
            return F.conv3d(_channels_last(x), self.weight, self.bias, self.stride, reach)
        # The other temporal taps would only meet the zero padding.
        return F.conv2d(_channels_last(x.squeeze(2)), self.weight[:, :, reach], self.bias, self.stride[1:], reach)[
            :, :, None
        ]


class ClipUpConv(nn.ConvTranspose3d):
    """A transposed 3x3x3 convolution that doubles height and width."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, 3, stride=(1, 2, 2), padding=1, output_padding=(0, 1, 1))

    def forward(self, x: Tensor, output_size: list[int] | None = None) -> Tensor:
        if x.shape[2] == 2:
            return self.forward(_third_frame(x))[:, :, :2]
        if x.shape[2] > 1:
            return super().forward(_channels_last(x))
        frame = F.conv_transpose2d(_channels_last(x.squeeze(2)), self.weight[:, :, 1], self.bias, 2, 1, 1)
        return frame[:, :, None]


class RectifyForNorm(nn.LeakyReLU):
    """A leaky ReLU in the layout of the instance norm that follows. With mixed layouts its gradient is slow."""

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x.contiguous())


def _third_frame(x: Tensor) -> Tensor:
    """Spell out the zero padding: with exactly two frames, the CPU's bfloat16 weight gradient is wrong."""
    return F.pad(x, (0, 0, 0, 0, 0, 1))


def _would_unfold(x: Tensor) -> bool:
    """For one float32 clip on the CPU, torch passes over oneDNN for a routine that is ten times as slow."""
    plain = x.is_cpu and x.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    return plain and len(x) == 1 and torch.backends.mkldnn.is_available() and not torch.compiler.is_compiling()


def _channels_last(x: Tensor) -> Tensor:
    return x.contiguous(memory_format=torch.channels_last if x.ndim == 4 else torch.channels_last_3d)
