"""Jobs on tensors. Every contender allocates its output, as it would in a model."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from lutbench import ops
from lutbench.bench.lookups import Contenders, Job
from lutbench.lut import LUT
from lutbench.ops.devices import pick_device

# The stock version keeps about 1 kB for each pixel of a 4D backward pass.
MOST_PIXELS_FOR_STOCK_OPS = 1920 * 1080
_TYPES = {"3d-half": (torch.float16, 1e-3), "3d-uint8": (torch.uint8, 0.1)}

Operator = Callable[[Tensor, Tensor], Tensor]


def job(name: str, frame: np.ndarray, lut: LUT, device_name: str, threads: int) -> Job:
    torch.set_num_threads(threads)
    device = pick_device(device_name)
    dtype, tolerance = _TYPES.get(name, (torch.float32, 1e-4))
    x = torch.from_numpy(frame).to(device).movedim(-1, 0)[None].contiguous()
    x = (x * 255).round().byte() if dtype == torch.uint8 else x.to(dtype)
    table = torch.from_numpy(lut.to_table()).to(device)[None]
    if name.startswith("4d"):
        x = torch.cat([x, functional.avg_pool2d(x.mean(1, keepdim=True), 5, 1, 2)], dim=1)
        table = table[:, :, None] * torch.linspace(1, 0.5, 33, device=device).view(-1, 1, 1, 1)
    if name == "curves":
        table = torch.linspace(0, 1, 65, device=device).sqrt().repeat(1, 3, 1)

    operators: dict[str, Operator] = {"lutbench": ops.apply_curves if name == "curves" else ops.apply_lut}
    if name != "curves":
        operators["grid_sample"] = _grid_sample
    if frame[..., 0].size <= MOST_PIXELS_FOR_STOCK_OPS:
        operators["lutbench, stock torch"] = ops.apply_curves_torch if name == "curves" else ops.apply_lut_torch
    backward = name.endswith("backward")
    contenders: Contenders = {key: _call(operator, x, table, backward) for key, operator in operators.items()}
    copied = x.clone()
    contenders["copy"] = lambda: copied.copy_(x)

    title = "apply_curves" if name == "curves" else f"apply_lut {name[:2].upper()}"
    title += f", {str(dtype).removeprefix('torch.')}, forward" + " and backward" * backward
    if device.type != "cuda":
        return Job(title, contenders, tolerance)
    title += f", {torch.cuda.get_device_name(device)} ({ops.backend(device)})"
    return Job(title, contenders, tolerance, lambda: torch.cuda.synchronize(device))


def _call(operator: Operator, x: Tensor, table: Tensor, backward: bool) -> Callable[[], object]:
    if not backward:
        return lambda: operator(x, table)
    # At exactly 0 and 1, grid_sample's gradient is that of the far side of the edge.
    leaves = x.clamp(1e-3, 1 - 1e-3).requires_grad_(), table.detach().requires_grad_()
    grad_y = 0.01 * torch.randn(x[:, :3].shape, generator=torch.Generator().manual_seed(0)).to(x)

    def step() -> tuple[Tensor, ...]:
        y = operator(*leaves)
        return y, *torch.autograd.grad(y, leaves, grad_y)

    return step


def _grid_sample(x: Tensor, table: Tensor) -> Tensor:
    """A 4D lookup is two calls, on the table's slices stacked along blue."""
    values = x / 255 if x.dtype == torch.uint8 else x.float()
    # On the CPU, grid_sample threads only over the batch, so the frame is cut into one sample for each thread.
    wanted = torch.get_num_threads() if x.device.type == "cpu" else 1
    parts = max(count for count in range(1, wanted + 1) if x[0, 0].numel() % count == 0)
    points = values.reshape(x.shape[1], parts, 1, 1, -1).movedim(0, -1)
    volume = table.flatten(2, -3).expand(parts, -1, -1, -1, -1)

    def sample(points: Tensor) -> Tensor:
        return functional.grid_sample(volume, points * 2 - 1, padding_mode="border", align_corners=True)

    if x.shape[1] == 3:
        y = sample(points)
    else:
        slices, size = table.shape[2:4]
        red, green, blue, prior = points.unbind(-1)
        position = prior * (slices - 1)
        lower = position.detach().floor().clamp(0, slices - 2)
        depths = (((lower + step) * size + blue * (size - 1)) / (slices * size - 1) for step in (0, 1))
        below, above = (sample(torch.stack([red, green, depth], dim=-1)) for depth in depths)
        y = torch.lerp(below, above, (position - lower)[:, None])
    y = y.transpose(0, 1).reshape(1, 3, *x.shape[2:])
    return (y * 255).round().byte() if x.dtype == torch.uint8 else y.to(x.dtype)
