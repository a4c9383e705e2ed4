"""The base class of denoisers that work on luma and on chroma at half size, as video stores them."""

from abc import abstractmethod

import torch
import torch.nn.functional as F
from torch import Tensor

from lutbench.denoisers.base import RecurrentDenoiser, State
from lutbench.ops.pictures import luma

_BLUE, _RED = 1.8556, 1.5748  # BT.709: these times the chroma are blue and red minus luma
_GREEN = -0.0722 * _BLUE / 0.7152, -0.2126 * _RED / 0.7152


class PlanarDenoiser(RecurrentDenoiser):
    """`enhance` hands such a denoiser a video's own planes, so `step` is not for overriding."""

    @abstractmethod
    def step_planes(
        self, bright: Tensor, colour: Tensor, dark: Tensor, motion: Tensor, state: State
    ) -> tuple[Tensor, Tensor, Tensor, State]:
        """The clean luma and chroma, how far each 4x4 block was cleaned, from 0 to 1, and the next state.

        Args:
            bright: Luma after the lookup, `(B, 1, H, W)` in [0, 1].
            colour: Its chroma, `(B, 2, H / 2, W / 2)` in [-0.5, 0.5]. Sizes are rounded up.
            dark: Each 4x4 block's mean luma before the lookup, `(B, 1, H / 4, W / 4)`.
            motion: As `step` takes it.
            state: From the frame before, or `first_state`.
        """

    def step(self, frame: Tensor, source: Tensor, motion: Tensor, state: State) -> tuple[Tensor, State]:
        height, width = frame.shape[-2:]
        bright = luma(frame)
        colour = torch.cat([(frame[:, 2:] - bright).div_(_BLUE), (frame[:, :1] - bright).div_(_RED)], 1)
        coarse = _halved(colour)
        dark = _halved(_halved(padded(luma(source), height + -height % 4, width + -width % 4)))
        bright, clean, share, state = self.step_planes(bright, coarse, dark, motion, state)

        # Colour detail finer than the chroma planes is nearly all noise, so it goes as far as a block is cleaned.
        kept = _doubled(1 - share, *coarse.shape[-2:])
        smooth = _doubled(clean - kept * coarse, height, width, "bilinear")
        blue, red = torch.addcmul(smooth, _doubled(kept, height, width), colour).split(1, 1)
        green = torch.add(bright, blue, alpha=_GREEN[0]).add_(red, alpha=_GREEN[1])
        return torch.cat([torch.add(bright, red, alpha=_RED), green, torch.add(bright, blue, alpha=_BLUE)], 1), state


def padded(planes: Tensor, height: int, width: int) -> Tensor:
    """`(B, C, h, w)` planes with their last row and column repeated up to that size."""
    down, right = height - planes.shape[-2], width - planes.shape[-1]
    return F.pad(planes, (0, right, 0, down), "replicate") if down or right else planes


def _halved(planes: Tensor) -> Tensor:
    # Several times as fast as avg_pool2d.
    planes = padded(planes, *(side + side % 2 for side in planes.shape[-2:]))
    rows = planes[..., ::2, :] + planes[..., 1::2, :]
    return (rows[..., ::2] + rows[..., 1::2]).div_(4)


def _doubled(planes: Tensor, height: int, width: int, mode: str = "nearest") -> Tensor:
    return F.interpolate(planes, scale_factor=2.0, mode=mode)[..., :height, :width]
