"""A light denoiser that works on the Haar coefficients of 4x4 blocks."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lutbench.denoisers.base import Denoiser

BLOCK = 4
COEFFICIENTS = 3 * BLOCK * BLOCK


class WaveletDenoiser(Denoiser):
    """A small U-Net on two levels of Haar coefficients, so nothing runs above a quarter of the resolution.

    Frames are cleaned one by one. It leaves alone pure black, lamps, and whatever the lookup did not change.

    Args:
        width: Channels at a quarter of the resolution.
        coarse_width: Channels at an eighth.
        depth: Layers at an eighth.
    """

    stride = 2 * BLOCK
    tile_pixels = 2**21

    def __init__(self, width: int = 32, coarse_width: int = 48, depth: int = 2) -> None:
        super().__init__()
        self.halo = 2 * BLOCK + (depth + 1) * self.stride
        self.haar: Tensor
        self.scale: Tensor
        self.register_buffer("haar", _haar_packet(), persistent=False)
        # Details are small beside a block's mean; bringing them level makes training much quicker.
        scale = torch.full((COEFFICIENTS,), 4.0)
        scale[:: BLOCK * BLOCK] = 0.5
        self.register_buffer("scale", scale, persistent=False)
        self.embed = nn.Linear(COEFFICIENTS, width)
        self.gain = nn.Parameter(torch.zeros(width))
        self.first = nn.Conv2d(width, width, 3, padding=1)
        self.down = nn.Conv2d(width, coarse_width, 2, stride=2)
        self.coarse = nn.ModuleList(nn.Conv2d(coarse_width, coarse_width, 3, padding=1) for _ in range(depth))
        self.up = nn.Conv2d(coarse_width, width, 1)
        self.last = nn.Conv2d(width, width, 3, padding=1)
        self.offsets = nn.Linear(width, COEFFICIENTS)
        self.shrinkage = nn.Linear(width, COEFFICIENTS)
        for parameter in (*self.offsets.parameters(), *self.shrinkage.parameters()):
            nn.init.zeros_(parameter)

    def forward(self, frames: Tensor, source: Tensor) -> Tensor:
        batch, _, count, height, width = frames.shape
        images, before = (clip.transpose(1, 2).flatten(0, 1) for clip in (frames, source))
        if height % self.stride or width % self.stride:
            padding = (0, -width % self.stride, 0, -height % self.stride)
            images, before = (F.pad(x, padding, mode="replicate") for x in (images, before))
        device = images.device.type
        dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else images.dtype

        coefficients = F.linear(_to_blocks(images.to(dtype)), self.haar * self.scale[:, None])
        with torch.no_grad():
            after, before = (_two_per_block(x) for x in (images, before))
            log_gain = ((after + 0.05) / (before + 0.05)).log().to(dtype)[..., None]
            # Lamps and captions were bright from the start, so they carry little noise.
            changed = (20 * _near((after - before).abs())).clamp(max=1) * (3 - before).clamp(0, 1)
            active = (changed.to(dtype) * (40 * coefficients[..., 0]).clamp(max=1))[..., None]

        x = self.embed(coefficients).addcmul_(log_gain, self.gain.to(dtype)).movedim(-1, 1)
        x = x + self.first(x).relu_()
        y = self.down(x).relu_()
        for layer in self.coarse:
            y = y + layer(y).relu_()
        x = self.last(F.interpolate(self.up(y), scale_factor=2).add_(x)).relu_().movedim(1, -1)
        change = torch.addcmul(self.offsets(x), coefficients, F.hardtanh(self.shrinkage(x), inplace=True))
        blocks = F.linear(change * active, (self.haar / self.scale[:, None]).T)
        cleaned = _from_blocks(blocks).to(images.dtype).add_(images)[..., :height, :width]
        return cleaned.unflatten(0, (batch, count)).transpose(1, 2)


def _haar_packet() -> Tensor:
    """The orthonormal `(48, 48)` transform of a block: opponent colours, then two Haar levels each way."""
    haar = torch.tensor([[1.0, 1.0], [1.0, -1.0]]) / 2**0.5
    colours = F.normalize(torch.tensor([[1.0, 1.0, 1.0], [1.0, 0.0, -1.0], [1.0, -2.0, 1.0]]))
    line = torch.kron(haar, haar)
    return torch.kron(colours, torch.kron(line, line))


def _two_per_block(images: Tensor) -> Tensor:
    """A cheap measure of each block's brightness, `(N, H / 4, W / 4)`."""
    return (images[..., 1::BLOCK, 1::BLOCK] + images[..., 2::BLOCK, 2::BLOCK]).sum(1)


def _near(values: Tensor) -> Tensor:
    """Each of `(N, h, w)` values plus its four neighbours."""
    padded = F.pad(values, (1, 1, 1, 1))
    return values + padded[:, 1:-1, :-2] + padded[:, 1:-1, 2:] + padded[:, :-2, 1:-1] + padded[:, 2:, 1:-1]


def _to_blocks(images: Tensor) -> Tensor:
    """`(N, 3, H, W)` as `(N, H / 4, W / 4, 48)`."""
    count, _, height, width = images.shape
    runs = images.reshape(count, 3, height // BLOCK, BLOCK, width // BLOCK, BLOCK)
    return _move_runs(runs, (0, 2, 4, 1, 3, 5)).flatten(3)


def _from_blocks(blocks: Tensor) -> Tensor:
    count, rows, columns, _ = blocks.shape
    runs = _move_runs(blocks.view(count, rows, columns, 3, BLOCK, BLOCK), (0, 3, 1, 4, 2, 5))
    return runs.view(count, 3, rows * BLOCK, columns * BLOCK)


def _move_runs(runs: Tensor, order: tuple[int, ...]) -> Tensor:
    """Permute all axes but the last. Four 16-bit values move several times as fast as one 64-bit one."""
    if runs.element_size() == 2 and not runs.requires_grad:
        return (
            runs.contiguous()
            .view(torch.int64)
            .permute(order)
            .contiguous()
            .flatten()
            .view(runs.dtype)
            .view([runs.shape[axis] for axis in order])
        )
    return runs.permute(order).contiguous()
