"""Stop the C allocator from handing memory back between steps."""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_MMAP_MAX = -1, -3, -4


def reuse_freed_memory(any_size: bool = False) -> None:
    """Have glibc keep freed blocks of up to 32 MB, instead of faulting their pages in again.

    `any_size` keeps them all, which suits training: every step asks for the same ones. It changes the whole
    process, so only commands call it.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)
        libc.mallopt(_M_TRIM_THRESHOLD, -1 if any_size else 2**30)
        if any_size:
            libc.mallopt(_M_MMAP_MAX, 0)
