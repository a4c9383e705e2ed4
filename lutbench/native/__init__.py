"""Load the compiled kernels: the widest instruction set that this processor has, or `LUTBENCH_BACKEND`."""

import ctypes
import functools
import logging
import os
import sys
from pathlib import Path

from lutbench.errors import LutbenchError, unknown
from lutbench.native import abi

log = logging.getLogger(__name__)

INSTRUCTION_SETS = ("portable", "avx2", "avx512")
FALLBACK = "torch"
_COMPILERS = {"win32": "MinGW-w64, with its c++ on PATH,", "darwin": "Apple's Clang (`xcode-select --install`)"}


def backend() -> str:
    """What runs lookups on the CPU: one of `INSTRUCTION_SETS`, or "torch" for stock torch and NumPy."""
    return _choose(os.environ.get("LUTBENCH_BACKEND", ""))


def available() -> bool:
    """Whether the compiled kernels run. If they are missing, that is logged once."""
    return backend() != FALLBACK


def cores() -> int:
    """How many this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def instruction_sets() -> list[str]:
    """The builds that are installed and that this processor can run, narrowest first."""
    portable = load("portable")
    if portable is None:
        return []
    return [name for name in INSTRUCTION_SETS[: portable.lutbench_processor_level() + 1] if load(name)]


@functools.cache
def load(name: str) -> ctypes.CDLL | None:
    """One build, or None if it is missing or unusable. `LUTBENCH_LIBRARIES` names another folder of them."""
    path = Path(os.environ.get("LUTBENCH_LIBRARIES") or Path(__file__).parent) / f"lib{name}.so"
    if not path.exists():
        return None
    try:
        library = ctypes.CDLL(str(path))
    except OSError as error:
        log.warning("lutbench: cannot load its compiled kernels: %s", error)
        return None
    if library.lutbench_abi_version() != abi.VERSION:
        log.warning("lutbench: %s was built from another version; reinstall lutbench", path)
        return None
    return library


def library() -> ctypes.CDLL:
    """The CPU build in use."""
    loaded = load(backend())
    if loaded is None:
        raise LutbenchError("the compiled kernels are not available")
    return loaded


def call(function: str, *arguments: object) -> None:
    """Run an entry point of the CPU library, without the GIL."""
    if getattr(library(), f"lutbench_{function}")(*arguments):
        raise MemoryError("not enough memory for the lookup")


def cuda_scratch_bytes(job: abi.Job) -> int:
    """How much device memory `call_cuda` needs for its own use."""
    return _cuda().lutbench_scratch_bytes(ctypes.byref(job))


def call_cuda(function: str, job: abi.Job, scratch: int, device: int, stream: int) -> None:
    """Queue a pass of the CUDA library on a stream."""
    queue = getattr(_cuda(), f"lutbench_{function}")
    if error := queue(ctypes.byref(job), ctypes.c_void_p(scratch), device, ctypes.c_void_p(stream)):
        raise RuntimeError(f"CUDA error in lutbench's lookup: {_cuda().lutbench_error_text(error).decode()}")


@functools.cache
def _cuda() -> ctypes.CDLL:
    cuda = load("cuda")
    if cuda is None:
        raise RuntimeError("the CUDA kernels are not built")
    cuda.lutbench_error_text.restype, cuda.lutbench_scratch_bytes.restype = ctypes.c_char_p, ctypes.c_int64
    return cuda


@functools.cache
def _choose(wanted: str) -> str:
    if wanted == FALLBACK:
        return wanted
    usable = instruction_sets()
    if wanted:
        if wanted not in usable:
            raise unknown("or unusable LUTBENCH_BACKEND", wanted, [*usable, FALLBACK])
        return wanted
    if not usable:
        log.warning(
            "lutbench: the compiled kernels are not built, so lookups run on torch and NumPy, which is slower. "
            "To build them, install %s and reinstall lutbench.",
            _COMPILERS.get(sys.platform, "GCC or Clang"),
        )
        return FALLBACK
    return usable[-1]
