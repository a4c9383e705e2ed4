"""`apply_lut` and `apply_curves`: one `torch.library` operator over the compiled kernels."""

import functools
import math
from typing import Any

import torch
from torch import Tensor

from lutbench import native
from lutbench.native import abi
from lutbench.ops import cuda, launch, reference
from lutbench.ops.arguments import cast, check_curves, check_lut, computing_type


def apply_lut(x: Tensor, lut: Tensor, *, extrapolate: bool = False) -> Tensor:
    """Look `x` up in a 3D or 4D table, with multilinear interpolation. Differentiable in both.

    `x` is (B, 3, ...) with `lut` (B or 1, 3, D, D, D), axes [channel, b, g, r]; or (B, 4, ...) with `lut`
    (B or 1, 3, E, D, D, D), axes [channel, e, b, g, r]. Coordinates outside [0, 1] are clamped, or with
    `extrapolate` continue the edge cells linearly; NaN reads as 0. Returns (B, 3, ...) in the type of `x`
    (uint8 stands for [0, 1]), computed in at least float32. Under autocast, half precision comes out as float32.
    """
    check_lut(x, lut)
    return _lookup(*cast(x, lut), extrapolate)


def apply_curves(x: Tensor, curves: Tensor) -> Tensor:
    """Pass each channel of `x` (B, 3, ...) through its own piecewise linear curve. Differentiable in both.

    `curves` (B or 1, 3, K) are sampled uniformly over [0, 1], and `x` is clamped to that range. Types are as
    for `apply_lut`.
    """
    check_curves(x, curves)
    return _lookup(*cast(x, curves), False)


def backend(device: str | torch.device = "cpu") -> str:
    """What runs lookups on a device: "avx512", "avx2", "portable", "cuda" or "torch"."""
    device = torch.device(device)
    if device.type == "cpu":
        return native.backend()
    return "cuda" if device.type == "cuda" and cuda.is_usable(device) else native.FALLBACK


def _is_compiled(device: torch.device) -> bool:
    return backend(device) != native.FALLBACK


# torch.compiler.assume_constant_result sets just this, but imports the whole compiler to do it.
_is_compiled._dynamo_marked_constant = True  # type: ignore[attr-defined]


def _lookup(x: Tensor, table: Tensor, extrapolate: bool) -> Tensor:
    if _is_compiled(x.device) and math.prod(table.shape[2:]) <= abi.MAX_ENTRIES:
        return torch.ops.lutbench.lookup(x, table, bool(extrapolate))
    return reference.lookup(x, table, extrapolate)


def _check_operands(x: Tensor, table: Tensor) -> None:
    """The kernels trust their pointers, and an exported graph calls the operator with no wrapper."""
    (check_curves if table.dim() == 3 else check_lut)(x, table)
    if table.dtype != computing_type(x) or math.prod(table.shape[2:]) > abi.MAX_ENTRIES:
        raise ValueError(f"the operator takes {computing_type(x)} tables of up to {abi.MAX_ENTRIES} entries")


def _forward(x: Tensor, table: Tensor, extrapolate: bool) -> Tensor:
    _check_operands(x, table)
    return launch.forward(x, table, extrapolate)


def _backward(grad_y: Tensor, x: Tensor, table: Tensor, *flags: bool) -> tuple[Tensor, Tensor]:
    _check_operands(x, table)
    if (grad_y.shape, grad_y.dtype, grad_y.device) != ((x.shape[0], 3, *x.shape[2:]), x.dtype, x.device):
        raise ValueError("the gradient must have the shape, type and device of the lookup's output")
    return launch.backward(grad_y, x, table, *flags)


def _save(ctx: Any, inputs: tuple[Tensor, Tensor, bool], output: Tensor) -> None:
    x, table, ctx.extrapolate = inputs
    ctx.save_for_backward(x, table)


def _differentiate(ctx: Any, grad_y: Tensor) -> tuple[Tensor | None, ...]:
    x, table = ctx.saved_tensors
    for_x, for_table = ctx.needs_input_grad[:2]
    # The kernels have no second derivatives, and on a GPU they add in no fixed order.
    if torch.is_grad_enabled() or (x.is_cuda and torch.are_deterministic_algorithms_enabled()):
        stock = functools.partial(reference.lookup, extrapolate=ctx.extrapolate)
        grad_x, grad_table = torch.func.vjp(stock, x, table)[1](grad_y)
    else:
        grad_x, grad_table = torch.ops.lutbench.lookup_backward(grad_y, x, table, ctx.extrapolate, for_x, for_table)
    return grad_x if for_x else None, grad_table if for_table else None, None


# Not torch.library.custom_op: its first call imports the compiler, which takes longer than enhancing a photo.
torch.library.define("lutbench::lookup", "(Tensor x, Tensor table, bool extrapolate) -> Tensor")
torch.library.define(
    "lutbench::lookup_backward",
    "(Tensor grad_y, Tensor x, Tensor table, bool extrapolate, bool for_x, bool for_table) -> (Tensor, Tensor)",
)
torch.library.impl("lutbench::lookup", ("cpu", "cuda"), _forward)
torch.library.impl("lutbench::lookup_backward", ("cpu", "cuda"), _backward)
torch.library.register_fake("lutbench::lookup", lambda x, table, extrapolate: launch.empty_pixels(x, 3))
torch.library.register_fake(
    "lutbench::lookup_backward",
    lambda grad_y, x, table, extrapolate, *wanted: launch.empty_gradients(x, table, *wanted),
)
torch.library.register_autograd("lutbench::lookup", _differentiate, setup_context=_save)
