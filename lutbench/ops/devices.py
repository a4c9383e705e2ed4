"""Which device to use, and whether bfloat16 is quick on it."""

import torch

from lutbench.errors import LutbenchError


def pick_device(name: str | torch.device = "auto") -> torch.device:
    """The named device, once it is known to work; `auto` is a CUDA GPU if there is one."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise LutbenchError(f"cannot use the device '{name}': {str(error).splitlines()[0]}") from error


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies bfloat16 itself. Emulating it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def mixed_precision(device: torch.device, enabled: bool = True) -> torch.autocast:
    """bfloat16 autocast where that is quick, and float32 elsewhere."""
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled and has_bfloat16(device))
