"""Which device to use, and whether bfloat16 is quick on it."""

import contextlib
import re
from collections.abc import Iterator
from contextvars import ContextVar

import torch

from lutbench.errors import LutbenchError

_FLOAT32_ONLY = ContextVar("float32_only", default=False)


def device_kind(name: str | torch.device = "auto") -> torch.device:
    """The one rule for all commands: the CPU or CUDA, and `auto` is a CUDA GPU if there is one. Starts no GPU."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    # Apple's MPS has no float64, which the metrics use, and lacks some of the networks' pooling.
    if not re.fullmatch(r"(cpu|cuda)(:(0|[1-9]\d?))?", str(name)):
        raise LutbenchError(f"cannot use the device '{name}': lutbench runs on cpu, cuda, cuda:1, ... or auto")
    if str(name).startswith("cuda") and not torch.cuda.is_available():
        raise LutbenchError(f"cannot use the device '{name}': torch finds no CUDA GPU")
    return torch.device(name)


def pick_device(name: str | torch.device = "auto") -> torch.device:
    """The device that `device_kind` gives, once it is known to work."""
    name = device_kind(name)
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise LutbenchError(f"cannot use the device '{name}': {str(error).splitlines()[0]}") from error


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies bfloat16 itself. Emulating it is slower than float32."""
    if _FLOAT32_ONLY.get():
        return False
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


@contextlib.contextmanager
def float32_only() -> Iterator[None]:
    """Compute as hardware without bfloat16 would, in the frozen backbones too."""
    token = _FLOAT32_ONLY.set(True)
    try:
        yield
    finally:
        _FLOAT32_ONLY.reset(token)


def mixed_precision(device: torch.device, enabled: bool = True) -> torch.autocast:
    """bfloat16 autocast where that is quick, and float32 elsewhere."""
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled and has_bfloat16(device))
