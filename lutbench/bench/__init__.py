"""The one harness for every speed comparison. Each module of `suites` is a suite of `lutbench bench`."""

from lutbench.bench.harness import Comparison, Timing, compare
from lutbench.bench.measuring import Process

__all__ = ["Comparison", "Process", "Timing", "compare"]
