"""A light denoiser that works on the Haar coefficients of 4x4 blocks."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lutbench.denoisers.base import Denoiser
from lutbench.ops.pictures import as_images

BLOCK = 4
COEFFICIENTS = 3 * BLOCK * BLOCK

MEAN_SHIFT = 1.25 / 255 * COEFFICIENTS**0.5 / 2
"""A block's mean may move by 1.25 codes of the input, as amplified. This is that, as a scaled coefficient."""


class WaveletDenoiser(Denoiser):
    """A small U-Net that shrinks and corrects two levels of Haar coefficients, at a quarter of the resolution.

    Frames are cleaned one by one. It leaves alone pure black, lamps, and whatever the lookup did not change.

    Args:
        width: Channels at a quarter of the resolution.
        coarse_width: Channels at an eighth.
        depth: Layers at an eighth.
        shrinkage: Scale each coefficient by a predicted factor, as well as adding a correction to it.
    """

    stride = 2 * BLOCK
    tile_pixels = 2**21
    takes_stored = True

    def __init__(self, width: int = 32, coarse_width: int = 32, depth: int = 2, shrinkage: bool = True) -> None:
        super().__init__()
        self.halo = 2 * BLOCK + (depth + 1) * self.stride
        # Details are small beside a block's mean; bringing them level makes training much quicker.
        scale = torch.full((COEFFICIENTS, 1, 1, 1), 4.0)
        scale[:: BLOCK * BLOCK] = 0.5
        self.analysis: Tensor
        self.synthesis: Tensor
        self.register_buffer("analysis", _haar_packet() * scale, persistent=False)
        self.register_buffer("synthesis", _haar_packet() / scale, persistent=False)
        self.embed = nn.Conv2d(COEFFICIENTS, width, 1)
        self.down = nn.Conv2d(width, coarse_width, 2, stride=2)
        self.gain = nn.Parameter(torch.zeros(coarse_width, 1, 1))
        self.coarse = nn.Sequential(*(_Residual(coarse_width) for _ in range(depth)))
        self.up = nn.Conv2d(coarse_width, width, 1)
        self.last = nn.Sequential(
            nn.Conv2d(width, width, 1),
            nn.Conv2d(width, width, 3, padding=1, groups=width),
            nn.ReLU(inplace=True),
            nn.Conv2d(width, width, 1),
        )
        self.offsets = _silent_head(width)
        self.shrinkage = _silent_head(width) if shrinkage else None

    def forward(self, frames: Tensor, source: Tensor) -> Tensor:
        batch, _, count, height, width = frames.shape
        images, before = as_images(frames), as_images(source)
        if height % self.stride or width % self.stride:
            padding = (0, -width % self.stride, 0, -height % self.stride)
            images, before = (F.pad(_like(x, images), padding, mode="replicate") for x in (images, before))
        # A block's four pixels across are folded into the channels, where they already lie in a stored frame.
        runs = images.movedim(1, -1).contiguous().unflatten(2, (-1, BLOCK)).flatten(3).movedim(-1, 1)
        coefficients = F.conv2d(runs, self.analysis, stride=(BLOCK, 1))
        log_gain, active = (one.to(coefficients.dtype) for one in _what_the_lookup_did(images.detach(), before))

        x = self.embed(coefficients)
        y = self.coarse(self.down(x).addcmul_(log_gain, self.gain.to(x.dtype)).relu_())
        x = F.interpolate(self.up(y), scale_factor=2).add_(x)
        x = self.last(x).add_(x).mul_(active)
        change = self.offsets(x)
        if self.shrinkage is not None:
            change.addcmul_(coefficients, F.hardtanh(self.shrinkage(x), inplace=True))
        if not self.training:
            # Left free, it also guesses at local brightness, which puts fog and halos on plain areas.
            limit = F.interpolate(MEAN_SHIFT * log_gain.expm1().clamp(min=0), scale_factor=2)
            change[:, :: BLOCK * BLOCK] = change[:, :: BLOCK * BLOCK].clamp(-limit, limit)
        change = F.conv_transpose2d(change, self.synthesis, stride=(BLOCK, 1))

        cleaned = change.to(runs.dtype).add_(runs).movedim(1, -1).reshape(batch, count, *images.shape[-2:], 3)
        return cleaned.movedim(-1, 1)[..., :height, :width]


class _Residual(nn.Conv2d):
    def __init__(self, width: int) -> None:
        super().__init__(width, width, 3, padding=1)

    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x).relu_()


def _silent_head(width: int) -> nn.Conv2d:
    """With no bias, so that a block whose features are zeroed does not change."""
    head = nn.Conv2d(width, COEFFICIENTS, 1, bias=False)
    nn.init.zeros_(head.weight)
    return head


def _haar_packet() -> Tensor:
    """A block's orthonormal transform: opponent colours, then two Haar levels each way. `(48, 4 x 3, 4, 1)`."""
    haar = torch.tensor([[1.0, 1.0], [1.0, -1.0]]) / 2**0.5
    colours = F.normalize(torch.tensor([[1.0, 1.0, 1.0], [1.0, 0.0, -1.0], [1.0, -2.0, 1.0]]))
    line = torch.kron(haar, haar)
    packet = torch.kron(colours, torch.kron(line, line)).view(-1, 3, BLOCK, BLOCK)
    return packet.permute(0, 3, 1, 2).reshape(COEFFICIENTS, -1, BLOCK, 1)


def _what_the_lookup_did(images: Tensor, source: Tensor) -> tuple[Tensor, Tensor]:
    """The logarithm of its gain, `(N, 1, H / 8, W / 8)`, and how much cleaning each block gets, at twice that."""
    after, before = _brightness(images, images), _brightness(source, images)
    changed = (40 * _near((after - before).abs())).clamp(max=1)
    # Lamps and captions were bright from the start, so they carry little noise.
    unlit = (3 - 2 * before).clamp(0, 1)
    return F.avg_pool2d(((after + 0.025) / (before + 0.025)).log(), 2), changed * unlit * (40 * _near(after)).clamp(
        max=1
    )


def _brightness(images: Tensor, like: Tensor) -> Tensor:
    """A cheap measure of each block's brightness: the sum of red, green and blue, each from one of its pixels."""
    red, green, blue = (_like(images[:, c : c + 1, 1::BLOCK, c::BLOCK], like).float() for c in range(3))
    return (red + green).add_(blue)


def _like(pixels: Tensor, images: Tensor) -> Tensor:
    """Codes or floats, rounded as `images` are, so that a pixel which the lookup left alone compares equal."""
    return (pixels if pixels.is_floating_point() else pixels.float() / torch.iinfo(pixels.dtype).max).to(images.dtype)


def _near(values: Tensor) -> Tensor:
    """Each of `(..., h, w)` values plus its four neighbours."""
    padded = F.pad(values, (1, 1, 1, 1))
    return values + padded[..., 1:-1, :-2] + padded[..., 1:-1, 2:] + padded[..., :-2, 1:-1] + padded[..., 2:, 1:-1]
