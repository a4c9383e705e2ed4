"""Quality against time per frame, as inline SVG."""

import io
import itertools
import math
from typing import NamedTuple

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter

from lutbench.experiments.leaderboard.layout import heading
from lutbench.experiments.leaderboard.tables import Column, Table

_MARKERS = {"o": "●", "s": "■", "^": "▲", "D": "◆", "v": "▼"}
_COLOURS = ("#1f77c4", "#d2601a", "#1a936f", "#b04fa8", "#a08400", "#d1435b")
# Mid grey reads on light and dark pages. The salt keeps ids, and so the file, the same every time.
_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "lutbench", "text.parse_math": False, "grid.alpha": 0.25}
_STYLE["xtick.minor.pad"] = 5
_STYLE |= dict.fromkeys(("axes.edgecolor", "xtick.color", "ytick.color", "grid.color"), "grey")


class Plot(NamedTuple):
    title: str
    svg: str
    #: Each row's colour, symbol and name. The page sets them as text, which wraps on a phone.
    legend: list[tuple[str, str, str]]


def quality_against_speed(table: Table, column: Column) -> Plot | None:
    """A point per timed row, with its spread as a bar, and the unchanged input as a line."""
    ranked = table.ranked(column)
    points = [(row, mean, row.cells[column].spread or 0) for row, mean in ranked if (row.milliseconds or 0) > 0]
    if not points:
        return None
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        figure = Figure((5, 3.4), layout="constrained")
        axes = figure.add_subplot(xscale="log", xlabel="ms per frame (log scale)", ylabel=heading(table, column))
        legend = []
        for (row, mean, spread), marker, colour in zip(points, itertools.cycle(_MARKERS), itertools.cycle(_COLOURS)):
            axes.errorbar(row.milliseconds or 0, mean, spread, marker=marker, color=colour, elinewidth=1)
            legend.append((colour, _MARKERS[marker], row.name))
        low, high = axes.get_ylim()
        reach = 2 * (high - low) if len(points) > 1 else math.inf
        for mean in (mean for row, mean in ranked if row.kind == "unchanged"):
            # An input that scores far from every method would squeeze them all into a sliver.
            if shown := low - reach <= mean <= high + reach:
                axes.axhline(mean, color="grey", linestyle="--", linewidth=1)
            legend.append(("grey", "╌", f"Unchanged input: {mean:.4g}{'' if shown else ', off the scale'}"))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter(LogFormatter(minor_thresholds=(2, 0.5)))
        axes.grid()
        text = io.StringIO()
        figure.savefig(
            text, format="svg", transparent=True, metadata=dict.fromkeys(("Date", "Creator", "Type", "Format"))
        )
    return Plot(f"{heading(table, column)} against speed", "<svg" + text.getvalue().partition("<svg")[2], legend)
