"""Hand tensors to the compiled kernels as raw pointers."""

import ctypes
import functools
import math

import torch
from torch import Tensor

from lutbench import native
from lutbench.native import abi
from lutbench.ops.arguments import DTYPES

_TYPES = {dtype: abi.TYPES[str(dtype).removeprefix("torch.")] for dtype in (*DTYPES, torch.uint16)}


def empty_pixels(x: Tensor, channels: int) -> Tensor:
    """A dense output for `x`, channels-last if `x` is."""
    batch, _, *pixels = x.shape
    if x.stride(1) != 1 or x.is_contiguous():
        return x.new_empty(batch, channels, *pixels)
    order = (0, *range(2, x.dim()), 1)
    return torch.empty_permuted((batch, channels, *pixels), order, dtype=x.dtype, device=x.device)


def empty_gradients(x: Tensor, table: Tensor, for_x: bool, for_table: bool) -> tuple[Tensor, Tensor]:
    """Outputs for the backward pass; one that is not wanted has no elements."""
    grad_x = empty_pixels(x, x.shape[1]) if for_x else x.new_empty(0)
    return grad_x, table.new_empty(table.shape if for_table else 0)


def forward(x: Tensor, table: Tensor, extrapolate: bool) -> Tensor:
    y = empty_pixels(x, 3)
    x, table = _addressable(x), table.contiguous()
    _launch("forward", describe(x, y, table, extrapolate), x)
    return y


def backward(
    grad_y: Tensor, x: Tensor, table: Tensor, extrapolate: bool, for_x: bool, for_table: bool
) -> tuple[Tensor, Tensor]:
    grad_x, grad_table = empty_gradients(x, table, for_x, for_table)
    grad_table.zero_()
    x, grad_y, table = _addressable(x), _addressable(grad_y), table.contiguous()
    job = describe(x, grad_y, table, extrapolate, grad_x if for_x else None, grad_table if for_table else None)
    _launch("backward", job, x)
    return grad_x, grad_table


def _launch(function: str, job: abi.Job, x: Tensor) -> None:
    if x.numel() == 0:
        return
    if x.is_cuda:
        device = x.get_device()
        scratch = x.new_empty(native.cuda_scratch_bytes(job), dtype=torch.uint8)
        with torch.cuda.device(device):
            native.call_cuda(function, job, scratch.data_ptr(), device, torch.cuda.current_stream(device).cuda_stream)
    else:
        native.call(function, ctypes.byref(job), ctypes.byref(pool()))


def describe(
    x: Tensor,
    y: Tensor,
    table: Tensor,
    extrapolate: bool,
    grad_x: Tensor | None = None,
    grad_table: Tensor | None = None,
) -> abi.Job:
    """Pointers into tensors that the caller keeps alive. The table is contiguous."""
    return abi.Job(
        view(x),
        view(y),
        abi.View() if grad_x is None else view(grad_x),
        table.data_ptr(),
        None if grad_table is None else grad_table.data_ptr(),
        x.shape[0],
        math.prod(x.shape[2:]),
        table.shape[0],
        table.dim() - 2,
        table.shape[-1],
        table.shape[2] if table.dim() == 6 else 1,
        extrapolate,
    )


def pool() -> abi.Pool:
    return abi.Pool(_parallel_for(), torch.get_num_threads())


def _layout(pixels: Tensor) -> tuple[int, ...]:
    return abi.pixel_layout(pixels.shape[2:], pixels.stride()[2:]) or ()


def _addressable(pixels: Tensor) -> Tensor:
    return pixels if _layout(pixels) else pixels.contiguous()


def view(pixels: Tensor) -> abi.View:
    return abi.View(pixels.data_ptr(), _TYPES[pixels.dtype], *pixels.stride()[:2], *_layout(pixels))


@functools.cache
def _parallel_for() -> int | None:
    """torch's thread pool, through its stable C interface. Without it the kernels start their own threads."""
    function = getattr(ctypes.CDLL(torch._C.__file__), "torch_parallel_for", None)
    return ctypes.cast(function, ctypes.c_void_p).value if function else None
