"""The lookups in stock torch operators: the reference, the fallback, and what exports to ONNX."""

import torch
from torch import Tensor

from lutbench.ops.arguments import cast, check_curves, check_lut

# As in ext/pixel.h: extrapolation stops here, so that infinite input stays finite.
REACH = 65536.0


def apply_lut_torch(x: Tensor, lut: Tensor, *, extrapolate: bool = False) -> Tensor:
    """`apply_lut` in stock operators, on any device."""
    check_lut(x, lut)
    return lookup(*cast(x, lut), extrapolate)


def apply_curves_torch(x: Tensor, curves: Tensor) -> Tensor:
    """`apply_curves` in stock operators, on any device."""
    check_curves(x, curves)
    return lookup(*cast(x, curves), False)


def lookup(x: Tensor, table: Tensor, extrapolate: bool) -> Tensor:
    """Curves or a LUT, on arguments that are already checked and cast."""
    values = x.unsqueeze(-1).flatten(2).to(table.dtype)
    if x.dtype == torch.uint8:
        values = values / 255
    values = _clamp(values, -REACH, REACH) if extrapolate else _clamp(values, 0, 1)

    index = torch.zeros((), dtype=torch.int64, device=x.device)
    stride, axes = 1, []
    for axis, coordinate in enumerate([values] if table.dim() == 3 else values.split(1, dim=1)):
        points = table.shape[-1 - axis]
        position = coordinate * (points - 1)
        cell = position.detach().floor().clamp(0, points - 2)
        index = index + cell.long() * stride
        axes.append((stride, position - cell))
        stride = stride * points

    y = _interpolate(table.flatten(2).expand(x.shape[0], -1, -1), index, axes)
    if x.dtype == torch.uint8:
        y = (y.clamp(0, 1) * 255).round()
    return y.to(x.dtype).reshape(x.shape[0], 3, *x.shape[2:])


def _clamp(values: Tensor, low: float, high: float) -> Tensor:
    """NaN reads as 0. Pure black and white keep their gradient, which `clamp` alone would drop."""
    clamped = torch.where(values.isnan(), 0, values.detach()).clamp(low, high)
    return torch.where(values == clamped, values, clamped)


def _interpolate(entries: Tensor, index: Tensor, axes: list[tuple[int, Tensor]]) -> Tensor:
    if not axes:
        return entries.gather(2, index.expand(-1, 3, -1))
    (stride, fraction), *rest = axes
    low = _interpolate(entries, index, rest)
    return torch.addcmul(low, _interpolate(entries, index + stride, rest) - low, fraction)
