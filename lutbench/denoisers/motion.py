"""A recurrent denoiser that follows motion."""

import torch
import torch.nn.functional as F
from torch import Tensor

from lutbench import native
from lutbench.denoisers.base import State
from lutbench.denoisers.block_filter import BlockFilter
from lutbench.denoisers.planar import PlanarDenoiser, padded
from lutbench.footage.motion import BLOCK
from lutbench.ops.rows import Blocks, run_by_rows

_GREY = 1e-4  # chroma below this is rounding


class MotionDenoiser(PlanarDenoiser):
    """Blends each frame with its own last result, moved to where things now are, and cleans what noise remains.

    It leaves alone what the lookup did not brighten. Its state is the last result's luma and chroma, and one number
    for each 4x4 block.

    Args:
        width: Channels at a quarter of the resolution.
        coarse_width: Channels at an eighth and a sixteenth.
        depth: Layers at a quarter and at an eighth.
    """

    stride = 4 * BLOCK  # The network halves its grid of blocks twice.
    tile_pixels = 2**22

    def __init__(self, width: int = 32, coarse_width: int = 40, depth: int = 2) -> None:
        super().__init__()
        self.filter = BlockFilter(width, coarse_width, depth)
        self.halo = BLOCK * (16 + 3 * depth)

    def first_state(self, frames: Tensor) -> State:
        height, width = (side + -side % self.stride for side in frames.shape[-2:])
        shapes = ((1, 1), (2, 2), (1, BLOCK))
        return tuple(frames.new_zeros(len(frames), count, height // step, width // step) for count, step in shapes)

    def step_planes(
        self, bright: Tensor, colour: Tensor, dark: Tensor, motion: Tensor, state: State
    ) -> tuple[Tensor, Tensor, Tensor, State]:
        compiled = bright.is_cpu and not torch.is_grad_enabled() and not torch.compiler.is_compiling()
        run = self._by_rows if compiled and native.available() else self._by_layers
        *after, share = run(bright, colour, dark, motion, state)
        bright, clean, share = (
            result[..., : like.shape[-2], : like.shape[-1]]
            for result, like in ((after[0], bright), (after[1], colour), (share, dark))
        )
        # A black-and-white picture gains no tint. A glance is usually enough to see that it is not one.
        if not (compiled and colour[..., ::32, ::32].abs().amax((1, 2, 3)).min() >= _GREY):
            clean = torch.where(colour.abs().amax((1, 2, 3), keepdim=True) < _GREY, colour, clean)
        return bright, clean, share, tuple(after)

    def _by_layers(self, bright: Tensor, colour: Tensor, dark: Tensor, motion: Tensor, state: State) -> list[Tensor]:
        bright, colour, dark, motion = (
            padded(planes, *like.shape[-2:])
            for planes, like in zip((bright, colour, dark, motion), (*state, state[2]), strict=True)
        )
        # No gradient passes through the last picture: that halves the cost of training, and the memory still learns.
        before = _blocks(_moved(state[0].detach(), motion, "bicubic"), _moved(state[1].detach(), motion, "bilinear"))
        clean, *rest = self.filter(_blocks(bright, colour), before, _moved(state[2], motion, "nearest"), dark)
        return [F.pixel_shuffle(clean[:, :16], BLOCK), F.pixel_shuffle(clean[:, 16:], 2), *rest]

    def _by_rows(self, bright: Tensor, colour: Tensor, dark: Tensor, motion: Tensor, state: State) -> list[Tensor]:
        results = [torch.empty(part.shape) for part in (*state, state[2])]
        for index, moves in enumerate(motion):

            def blocks(planes: Tensor, side: int, moved: bool = False, index: int = index) -> list[Blocks]:
                return [Blocks(plane.float().contiguous(), side, moved) for plane in planes[index]]

            now, before = (
                blocks(bright, BLOCK) + blocks(colour, 2),
                blocks(state[0], BLOCK, True) + blocks(state[1], 2, True),
            )
            outputs = [blocks(results[0], BLOCK) + blocks(results[1], 2), blocks(results[2], 1), blocks(results[3], 1)]
            inputs = [now, before, blocks(state[2], 1, True), blocks(dark, 1)]
            run_by_rows(self.filter, inputs, outputs, moves.movedim(0, -1).float().contiguous())
        return results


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
