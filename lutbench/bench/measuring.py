"""The time and peak memory of one call or one process."""

import contextlib
import ctypes
import re
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from lutbench.errors import LutbenchError

# A child's peak memory starts at its parent's, so a bare interpreter starts the command, not this process.
_LAUNCHER = """
import subprocess, sys, time
start, peak = time.perf_counter(), 0
status = subprocess.call(sys.argv[1:], stdout=sys.stderr)
seconds = time.perf_counter() - start
if sys.platform != "win32":
    import resource
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(seconds, peak)
sys.exit(status != 0)
"""


class Run(NamedTuple):
    seconds: float
    peak_bytes: int | None
    result: Any = None


@dataclass(frozen=True)
class Process:
    """A command, timed from its start to its exit."""

    command: Sequence[object]


def run_process(process: Process) -> Run:
    command = [str(word) for word in process.command]
    done = subprocess.run(
        [sys.executable, "-ISc", _LAUNCHER, *command],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if done.returncode:
        raise LutbenchError(f"`{' '.join(command)}` failed: {done.stderr.strip()[-500:]}")
    seconds, peak = done.stdout.split()
    return Run(float(seconds), int(peak) or None)


def run_call(call: Callable[[], Any], synchronize: Callable[[], Any] | None, first: bool) -> Run:
    """Memory is what the call adds: on the GPU if it synchronises one, else resident memory (Linux only)."""
    wait = synchronize or (lambda: None)
    wait()
    torch = sys.modules.get("torch")
    on_gpu = synchronize and torch and torch.cuda.is_initialized()
    added = _watch_gpu(torch) if on_gpu else _watch_resident(trim=first)
    start = time.perf_counter()
    result = call()
    wait()
    return Run(time.perf_counter() - start, added(), result)


def _watch_gpu(torch: Any) -> Callable[[], int | None]:
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    return lambda: torch.cuda.max_memory_allocated() - before


def _watch_resident(trim: bool) -> Callable[[], int | None]:
    if trim and sys.platform == "linux":
        # Freed memory that glibc keeps would hide what the call needs.
        with contextlib.suppress(AttributeError):
            ctypes.CDLL(None).malloc_trim(0)
    try:
        Path("/proc/self/clear_refs").write_text("5")  # resets the high-water mark
    except OSError:
        return lambda: None
    before = _high_water_mark()
    return lambda: max(0, _high_water_mark() - before)


def _high_water_mark() -> int:
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])
