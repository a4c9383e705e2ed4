"""What a lookup accepts, and the types it computes in. The operator and its reference share these rules."""

import torch
from torch import Tensor

DTYPES = (torch.uint8, torch.float16, torch.bfloat16, torch.float32, torch.float64)


def check_lut(x: Tensor, lut: Tensor) -> None:
    axes = lut.dim() - 2
    if axes not in (3, 4) or not lut.shape[-1] == lut.shape[-2] == lut.shape[-3]:
        raise ValueError(f"a LUT is (B or 1, 3, D, D, D) or (B or 1, 3, E, D, D, D), not {tuple(lut.shape)}")
    _check(x, lut, channels=axes)


def check_curves(x: Tensor, curves: Tensor) -> None:
    if curves.dim() != 3:
        raise ValueError(f"curves are (B or 1, 3, K), not {tuple(curves.shape)}")
    _check(x, curves, channels=3)


def _check(x: Tensor, table: Tensor, channels: int) -> None:
    if table.shape[1] != 3 or any(points < 2 for points in table.shape[2:]):
        raise ValueError(f"a table has 3 channels and 2 or more points an axis, not shape {tuple(table.shape)}")
    if x.dim() < 2 or x.shape[1] != channels:
        raise ValueError(f"a table of {tuple(table.shape)} takes (B, {channels}, ...), not {tuple(x.shape)}")
    if table.shape[0] != 1 and table.shape[0] != x.shape[0]:
        raise ValueError(f"{table.shape[0]} tables for {x.shape[0]} samples: give one for each, or one for all")
    if x.dtype not in DTYPES or not table.is_floating_point():
        raise TypeError(f"the input must be uint8 or floating and the table floating, not {x.dtype}, {table.dtype}")
    if x.device != table.device:
        raise ValueError(f"the input is on {x.device} and the table on {table.device}")


def cast(x: Tensor, table: Tensor) -> tuple[Tensor, Tensor]:
    """The input in the output's type, and the table in the type that the lookup computes in."""
    device = x.device.type
    if x.dtype in (torch.float16, torch.bfloat16) and device != "meta" and torch.is_autocast_enabled(device):
        x = x.float()
    return x, table.to(computing_type(x))


def computing_type(x: Tensor) -> torch.dtype:
    return torch.float64 if x.dtype == torch.float64 else torch.float32
