"""Comparisons as a table, JSON and a plot."""

import json
import platform
import re
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

from lutbench import native
from lutbench.bench.harness import Comparison
from lutbench.files import atomic_output

FORMAT_VERSION = 1
_ROW = "  {:<44}{:>11}{:>11}{:>9}{:>10}"
HEADER = _ROW.format("", "best ms", "median ms", "ratio", "peak MB")


def machine(threads: int) -> dict[str, Any]:
    cpuinfo = Path("/proc/cpuinfo")
    names = re.findall(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else []
    return {
        "processor": names[0] if names else platform.machine(),
        "threads": threads,
        "backend": native.backend(),
        "lutbench": metadata.version("lutbench"),
    }


def table(comparison: Comparison) -> str:
    rows = [
        _ROW.format(
            timing.name,
            f"{timing.best * 1000:.2f}",
            f"{timing.median * 1000:.2f}",
            f"{comparison.ratio(timing):.2f}",
            "" if timing.peak_bytes is None else f"{timing.peak_bytes / 1e6:.0f}",
        )
        for timing in comparison.timings
    ]
    return "\n".join([comparison.job, *rows])


def write_json(path: Path, suite: str, setup: dict[str, Any], comparisons: Sequence[Comparison]) -> None:
    rows = [
        {"job": c.job, **vars(timing), "best": timing.best, "median": timing.median, "ratio": c.ratio(timing)}
        for c in comparisons
        for timing in c.timings
    ]
    report = {"version": FORMAT_VERSION, "suite": suite, "machine": setup, "timings": rows}
    with atomic_output(path) as partial:
        partial.write_text(json.dumps(report, indent=1) + "\n")


def write_plot(path: Path, title: str, comparisons: Sequence[Comparison]) -> None:
    """One group of bars for each job, on a shared logarithmic axis."""
    from matplotlib.figure import Figure

    rows = sum(len(c.timings) + 1.5 for c in comparisons)
    figure = Figure(figsize=(9, 1.2 + 0.22 * rows), layout="constrained")
    axes = figure.subplots()
    labels: dict[float, str] = {}
    top = 0.0
    for c in comparisons:
        axes.text(0.005, top, c.job, transform=axes.get_yaxis_transform(), va="center", weight="bold", size=9)
        positions = [top + 1 + i for i in range(len(c.timings))]
        colours = ["#d1495b", *["#8d99ae"] * (len(positions) - 1)]
        bars = axes.barh(positions, [t.best * 1000 for t in c.timings], color=colours, log=True)
        axes.bar_label(bars, [f" {t.best * 1000:,.2f} ms, {c.ratio(t):.1f}x" for t in c.timings], fontsize=8)
        labels |= {position: t.name for position, t in zip(positions, c.timings, strict=True)}
        top = positions[-1] + 1.5
    axes.set_yticks(list(labels), list(labels.values()), fontsize=8, parse_math=False)
    shortest, longest = axes.get_xlim()
    axes.set(title=title, xlabel="best time, ms", xlim=(shortest / 2, longest * 4), ylim=(top - 0.5, -1))
    with atomic_output(path) as partial:
        figure.savefig(partial, dpi=130)
