"""The network of `MotionDenoiser`. It sees each 4x4 block of a 4:2:0 frame as one pixel of 24 channels."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

SAMPLES = 24
"""16 of luma, then 4 of each chroma, row by row."""

_MEANS = 3  # the transform puts each plane's mean first
_SCALE = 12.0  # brings the coefficients of strong noise to where softsign starts to bend


class BlockFilter(nn.Module):
    """Blends each cosine coefficient with the last result's, then shrinks and corrects it.

    It uses only operations that `lutbench.ops.rows` can run, which is how it is compiled.
    """

    def __init__(self, width: int, coarse_width: int, depth: int) -> None:
        super().__init__()
        transform = _cosine_transform()
        self.analysis = _fixed(_Mix(SAMPLES, SAMPLES, False, input_range=2), transform * _SCALE)
        self.synthesis = _fixed(_Mix(SAMPLES, SAMPLES, False, input_range=4 * _SCALE), transform.T / _SCALE)
        box = nn.Conv2d(_MEANS, _MEANS, 3, padding=1, groups=_MEANS, bias=False)
        self.box = _fixed(box, torch.full((_MEANS, 3, 3), 1 / 9))
        self.embed = _Mix(2 * SAMPLES + 2 * _MEANS + 3, width)
        self.context = _Coarser(width, coarse_width, depth, _Coarser(coarse_width, coarse_width, 1))
        self.spread = nn.Conv2d(width, width, 3, padding=1, groups=width)
        self.blend = _Mix(width, SAMPLES)
        self.embed_blended = _Mix(2 * SAMPLES, width)
        self.refine = nn.Sequential(*(_Residual(width) for _ in range(depth)))
        self.shrink, self.correct = _Mix(width, SAMPLES), _Mix(width, SAMPLES, bias=False)
        self.remember = _Mix(width, 1)
        nn.init.zeros_(self.correct.weight)

    def forward(self, now: Tensor, before: Tensor, memory: Tensor, dark: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The clean blocks, what to remember about them, and how far each was cleaned, from 0 to 1.

        Args:
            now: This frame after the lookup, `(B, 24, h, w)`: luma in [0, 1] and chroma around 0.
            before: The last result, moved to where things now are.
            memory: What was remembered about it, `(B, 1, h, w)`. 0 means that there is no last result.
            dark: Each block's mean luma before the lookup, `(B, 1, h, w)`.
        """
        coefficients = self.analysis(now)
        difference = self.analysis(before - now) * (memory * 1e6).clamp(0, 1)
        level = coefficients[:, :1] * (0.25 / _SCALE)
        dimness = (dark.clamp(0, 1) + 0.01) / (level.clamp(0, 1) + 0.01)
        # The share of each block's neighbours that are in the frame.
        inside = self.box(now[:, :_MEANS] * 0 + 1)

        seen, moved = F.softsign(self._detail(coefficients, inside)), F.softsign(difference)
        cues = [seen.abs(), moved.abs(), seen[:, :_MEANS], moved[:, :_MEANS], level, dimness, memory]
        x = self.context(self.embed(torch.cat(cues, 1)).relu())
        x = x + self.spread(x).relu()
        step = self.blend(x).sigmoid() * difference

        detail = self._detail(coefficients + step, inside)
        seen = F.softsign(detail)
        x = self.refine(x + self.embed_blended(torch.cat([seen, seen.abs()], 1)))
        step = step - self.shrink(x).sigmoid() * detail + self.correct(x)

        # Noise is only as visible as it was, where the lookup has amplified nothing.
        share = ((dimness - 0.995) * -8).clamp(0, 1)
        return now + self.synthesis(step) * share, self.remember(x).sigmoid(), share

    def _detail(self, coefficients: Tensor, inside: Tensor) -> Tensor:
        """With each block's means taken relative to its neighbours', so that they too can be shrunk."""
        means = coefficients[:, :_MEANS]
        return torch.cat([means * inside - self.box(means), coefficients[:, _MEANS:]], 1)


class _Mix(nn.Conv2d):
    """A 1x1 convolution, as the matrix product that is quicker on channels-last tensors."""

    def __init__(self, inputs: int, outputs: int, bias: bool = True, input_range: float = 32) -> None:
        super().__init__(inputs, outputs, 1, bias=bias)
        self.input_range = input_range

    def forward(self, x: Tensor) -> Tensor:
        return F.linear(x.movedim(1, -1), self.weight.flatten(1), self.bias).movedim(-1, 1)


def _fixed(layer: nn.Conv2d, weight: Tensor) -> nn.Conv2d:
    """The layer with a weight that is neither trained nor stored."""
    weight = weight.reshape(layer.weight.shape).contiguous()
    del layer.weight
    layer.register_buffer("weight", weight, persistent=False)
    return layer


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.spread, self.mix = nn.Conv2d(width, width, 3, padding=1, groups=width), _Mix(width, width)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.mix(self.spread(x).relu())


class _Coarser(nn.Module):
    """Adds what some layers find at half of the resolution."""

    def __init__(self, outer: int, width: int, depth: int, *inner: nn.Module) -> None:
        super().__init__()
        self.down, self.up = nn.Conv2d(outer, width, 2, stride=2), _Mix(width, outer)
        self.layers = nn.Sequential(*inner, *(_Residual(width) for _ in range(depth)))

    def forward(self, x: Tensor) -> Tensor:
        return x + F.interpolate(self.up(self.layers(self.down(x).relu())), scale_factor=2.0)


def _cosine_transform() -> Tensor:
    """The orthonormal `(24, 24)` DCT of a block's three planes, with their means as the first three rows."""

    def square(side: int) -> Tensor:
        steps = torch.arange(side, dtype=torch.float32)
        line = F.normalize(torch.cos(math.pi / side * steps[:, None] * (steps + 0.5)))
        return torch.kron(line, line)

    means = [0, 16, 20]
    return torch.block_diag(square(4), square(2), square(2))[means + [i for i in range(SAMPLES) if i not in means]]
