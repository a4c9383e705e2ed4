"""Time several ways of doing one job, side by side."""

import math
import statistics
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lutbench.bench.measuring import Process, run_call, run_process
from lutbench.errors import LutbenchError


@dataclass
class Timing:
    name: str
    seconds: list[float] = field(default_factory=list)
    peak_bytes: int | None = None

    @property
    def best(self) -> float:
        return min(self.seconds)

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)


@dataclass
class Comparison:
    """The timings of one job. The first is lutbench's."""

    job: str
    timings: list[Timing]

    def ratio(self, timing: Timing) -> float:
        """How many times as fast lutbench is, best against best."""
        return timing.best / self.timings[0].best


def compare(
    job: str,
    contenders: Mapping[str, Callable[[], Any] | Process],
    *,
    repeats: int,
    warmup: int = 1,
    tolerance: float | None = None,
    synchronize: Callable[[], Any] | None = None,
    unchecked: Collection[str] = (),
    patience: float = math.inf,
) -> Comparison:
    """Run the contenders in turn, round after round, so that a noisy machine slows them all alike.

    The first contender is lutbench. With `tolerance`, the others' first results (arrays, tensors or sequences of
    them) must be within that root-mean-square difference of its own, except those named in `unchecked`.
    One whose timed runs have taken `patience` seconds sits out the remaining rounds.
    """
    timings = [Timing(name) for name in contenders]
    for turn in range(warmup + repeats):
        ours = None
        for timing in timings:
            if sum(timing.seconds) > patience:
                continue
            contender = contenders[timing.name]
            if isinstance(contender, Process):
                run = run_process(contender)
            else:
                run = run_call(contender, synchronize, first=turn == 0)
            if turn >= warmup:
                timing.seconds.append(run.seconds)
            if run.peak_bytes is not None:
                timing.peak_bytes = max(timing.peak_bytes or 0, run.peak_bytes)
            if turn == 0 and tolerance is not None and timing.name not in unchecked:
                if timing is timings[0]:
                    ours = run.result
                elif not (difference := _difference(ours, run.result)) <= tolerance:
                    raise LutbenchError(f"{job}: {timing.name} differs by {difference:.3g}, over {tolerance:g}")
            del run
    return Comparison(job, timings)


def _difference(ours: Any, theirs: Any) -> float:
    if isinstance(ours, tuple | list):
        return float(np.max([_difference(*pair) for pair in zip(ours, theirs, strict=True)]))
    ours, theirs = (a.detach().float().cpu() if hasattr(a, "detach") else a for a in (ours, theirs))
    if np.shape(ours) != np.shape(theirs):
        return math.inf
    error = np.subtract(np.asarray(ours), np.asarray(theirs), dtype=np.float32)
    return math.sqrt(np.mean(error * error))
