"""Threads for work on video, beside its codecs."""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar

import torch

_LENT = ContextVar("threads_lent_by_torch", default=0)


def kernel_threads() -> int:
    """How many threads a kernel may start: as many as torch was allowed."""
    return _LENT.get() or torch.get_num_threads()


@contextlib.contextmanager
def torch_on_one_thread() -> Iterator[None]:
    """After each small operation torch's threads spin, on cores that the codecs and the kernels need."""
    before, lent = torch.get_num_threads(), _LENT.get()
    _LENT.set(lent or before)
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
        _LENT.set(lent)
