"""Whether the CUDA kernels may be used: on first use, each GPU has to show that they match the reference."""

import functools
import itertools
import logging
from concurrent.futures import ThreadPoolExecutor

import torch

from lutbench import native
from lutbench.ops import launch, reference

log = logging.getLogger(__name__)


def is_usable(device: torch.device) -> bool:
    if not native.available() or not torch.cuda.is_available():
        return False
    return passes_check(torch.device("cuda", torch.cuda.current_device() if device.index is None else device.index))


@functools.cache
def passes_check(device: torch.device) -> bool:
    # A new thread is free of the caller's modes: no_grad, autocast, tracing with fake tensors.
    with ThreadPoolExecutor(1) as thread:
        fault = thread.submit(_find_fault, device).result()
    if fault:
        log.warning("lutbench: lookups on %s run on stock torch, which is slower: %s", device, fault)
    return not fault


def _find_fault(device: torch.device) -> str | None:
    if native.load("cuda") is None:
        return "the CUDA kernels are not built. They build on Linux only: put nvcc on PATH and reinstall lutbench."
    random = functools.partial(torch.rand, generator=torch.Generator().manual_seed(0), dtype=torch.float32)
    types = {torch.float32: 1e-4, torch.bfloat16: 1e-2}
    for grid, (dtype, tolerance) in itertools.product([(9,), (3, 3, 3), (2, 3, 3, 3)], types.items()):
        x = (random(2, max(3, len(grid)), 75) * 1.2 - 0.1).to(dtype).requires_grad_()
        table, grad_y = random(2, 3, *grid).requires_grad_(), random(2, 3, 75).to(dtype)
        y = reference.lookup(x, table, False)
        expected = y, *torch.autograd.grad(y, (x, table), grad_y)
        try:
            grad_y, x, table = (tensor.detach().to(device) for tensor in (grad_y, x, table))
            found = launch.forward(x, table, False), *launch.backward(grad_y, x, table, False, True, True)
            if not all(
                (a.cpu() - b).abs().max() <= tolerance * b.abs().max() for a, b in zip(found, expected, strict=True)
            ):
                return "the CUDA kernels' results differ from torch's. Please report this."
        except RuntimeError as error:
            return f"the CUDA kernels failed: {error}"
    return None
