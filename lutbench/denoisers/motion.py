"""A recurrent denoiser that follows motion."""

import torch
import torch.nn.functional as F
from torch import Tensor

from lutbench.denoisers.base import RecurrentDenoiser, State
from lutbench.denoisers.block_filter import BlockFilter
from lutbench.footage.motion import BLOCK
from lutbench.ops.pictures import luma

_ALIGN = 4 * BLOCK  # the network halves its grid of blocks twice
_BLUE, _RED = 1.8556, 1.5748  # BT.709: these times the chroma are blue and red minus luma
_GREEN = -0.0722 * _BLUE / 0.7152, -0.2126 * _RED / 0.7152


class MotionDenoiser(RecurrentDenoiser):
    """Blends each frame with its own last result, moved to where things now are, and cleans what noise remains.

    It works on luma and on chroma at half size, as video stores them, and leaves alone what the lookup did not
    brighten. Its state is the last result's luma and chroma, and one number for each block.

    Args:
        width: Channels at a quarter of the resolution.
        coarse_width: Channels at an eighth and a sixteenth.
        depth: Layers at a quarter and at an eighth.
    """

    def __init__(self, width: int = 32, coarse_width: int = 40, depth: int = 2) -> None:
        super().__init__()
        self.filter = BlockFilter(width, coarse_width, depth)

    def first_state(self, frames: Tensor) -> State:
        height, width = (side + -side % _ALIGN for side in frames.shape[-2:])
        shapes = ((1, 1), (2, 2), (1, BLOCK))
        return tuple(frames.new_zeros(len(frames), count, height // step, width // step) for count, step in shapes)

    def step(self, frame: Tensor, source: Tensor, motion: Tensor, state: State) -> tuple[Tensor, State]:
        height, width = frame.shape[-2:]
        frame, source = (_padded(picture, state[0]) for picture in (frame, luma(source)))
        bright = luma(frame)
        colour = torch.cat([(frame[:, 2:] - bright) / _BLUE, (frame[:, :1] - bright) / _RED], 1)
        coarse = F.avg_pool2d(colour, 2)
        planes = bright, coarse, F.avg_pool2d(source, BLOCK)
        state, share = self._filter(*planes, _padded(motion, state[2]), state)

        # Colour detail finer than the chroma planes is nearly all noise, so it goes as far as a block is cleaned.
        kept = F.interpolate(1 - share, scale_factor=2.0)
        smooth = F.interpolate(state[1] - kept * coarse, scale_factor=2.0, mode="bilinear")
        blue, red = torch.addcmul(smooth, F.interpolate(kept, scale_factor=2.0), colour).split(1, 1)
        clean = state[0] + torch.cat([_RED * red, _GREEN[0] * blue + _GREEN[1] * red, _BLUE * blue], 1)
        return clean[..., :height, :width], state

    def _filter(
        self, bright: Tensor, colour: Tensor, dark: Tensor, motion: Tensor, state: State
    ) -> tuple[State, Tensor]:
        # No gradient passes through the last picture: that halves the cost of training, and the memory still learns.
        before = _blocks(_moved(state[0].detach(), motion, "bicubic"), _moved(state[1].detach(), motion, "bilinear"))
        clean, memory, share = self.filter(_blocks(bright, colour), before, _moved(state[2], motion, "nearest"), dark)
        return (F.pixel_shuffle(clean[:, :16], BLOCK), F.pixel_shuffle(clean[:, 16:], 2), memory), share


def _blocks(bright: Tensor, colour: Tensor) -> Tensor:
    blocks = torch.cat([F.pixel_unshuffle(bright, BLOCK), F.pixel_unshuffle(colour, 2)], 1)
    return blocks.contiguous(memory_format=torch.channels_last)


def _moved(planes: Tensor, motion: Tensor, mode: str) -> Tensor:
    """`(B, C, h, w)` planes of any scale, with each block read from where `motion` says that it was."""
    (height, width), (rows, columns) = planes.shape[-2:], motion.shape[-2:]
    shift = F.interpolate(motion * motion.new_tensor([2 / columns, 2 / rows]).view(2, 1, 1) / BLOCK, (height, width))
    across, down = ((2 * torch.arange(side, device=motion.device) + 1) / side - 1 for side in (width, height))
    grid = torch.stack([shift[:, 0] + across, shift[:, 1] + down[:, None]], -1)
    return F.grid_sample(planes, grid, mode, "border", align_corners=False)


def _padded(planes: Tensor, like: Tensor) -> Tensor:
    down, right = (wanted - side for wanted, side in zip(like.shape[-2:], planes.shape[-2:], strict=True))
    return F.pad(planes, (0, right, 0, down), "replicate") if down or right else planes
