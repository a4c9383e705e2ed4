"""Quality against time per frame, as inline SVG."""

import math
from collections.abc import Callable
from html import escape

from lutbench.experiments.leaderboard.layout import heading
from lutbench.experiments.leaderboard.tables import Column, Table

_LEFT, _RIGHT, _TOP, _BOTTOM = 70, 560, 14, 270
_LABELS_AT, _LINE_HEIGHT, _WIDTH = 600, 17, 960


def quality_against_speed(table: Table, column: Column) -> str:
    """A point per timed row, with its spread as a bar, and the unchanged input as a line. Empty if none."""
    ranked = table.ranked(column)
    points = [(row, mean, row.cells[column].spread or 0, ms) for row, mean in ranked if (ms := row.milliseconds)]
    points = sorted((point for point in points if point[3] > 0), key=lambda point: -point[1])
    if not points:
        return ""
    unchanged = [mean for row, mean in ranked if row.kind == "unchanged"]
    heights = [mean + sign * spread for _, mean, spread, _ in points for sign in (-1, 1)]
    # An input that scores far from every method would squeeze them all into a sliver.
    reach = 2 * (max(heights) - min(heights)) or math.inf
    distant = [mean for mean in unchanged if not min(heights) - reach <= mean <= max(heights) + reach]
    unchanged = [] if distant else unchanged
    y_ticks = _linear_ticks(min(heights + unchanged), max(heights + unchanged))
    x_ticks = _log_ticks(min(ms for *_, ms in points), max(ms for *_, ms in points))
    y = _scale(y_ticks[0], y_ticks[-1], _BOTTOM, _TOP)
    x = _scale(math.log(x_ticks[0]), math.log(x_ticks[-1]), _LEFT, _RIGHT)

    parts = []
    for tick in y_ticks:
        parts += [_line("grid", _LEFT, y(tick), _RIGHT, y(tick)), _text("end", _LEFT - 8, y(tick), f"{tick:g}")]
    for tick in x_ticks:
        at = x(math.log(tick))
        parts += [_line("grid", at, _TOP, at, _BOTTOM), _text("middle", at, _BOTTOM + 14, f"{tick:g}")]
    parts.append(_text("middle", (_LEFT + _RIGHT) / 2, _BOTTOM + 34, "ms per frame (log scale)"))
    parts.append(f'<g transform="rotate(-90)">{_text("middle", -(_TOP + _BOTTOM) / 2, 10, heading(table, column))}</g>')
    for mean in distant:
        at = _BOTTOM - 10 if mean < min(heights) else _TOP + 10
        parts.append(_text("start", _LEFT + 6, at, f"unchanged input: {mean:.4g}, off the scale"))
    for mean in unchanged:
        parts += [
            _line("input", _LEFT, y(mean), _RIGHT, y(mean)),
            _text("start", _LEFT + 6, y(mean) - 9, "unchanged input"),
        ]

    # Ablations land almost on one spot, so the names stand in a column with a leader line each.
    label_y = _TOP - _LINE_HEIGHT + 0.0
    for index, (row, mean, spread, ms) in enumerate(points):
        at = x(math.log(ms))
        label_y = max(label_y + _LINE_HEIGHT, min(y(mean), _BOTTOM - _LINE_HEIGHT * (len(points) - 1 - index)))
        name = row.name if len(row.name) <= 52 else row.name[:51] + "…"
        parts += [
            f'<g class="point c{index % 6}"><title>{escape(row.name)}: {mean:.4g} at {ms:.3g} ms</title>',
            _line("leader", at, y(mean), _LABELS_AT - 6, label_y),
            _line("spread", at, y(mean - spread), at, y(mean + spread)),
            f'<circle cx="{at:.1f}" cy="{y(mean):.1f}" r="4"/>{_text("start", _LABELS_AT, label_y, name)}</g>',
        ]
    height = max(_BOTTOM + 46, label_y + _LINE_HEIGHT)
    label = escape(f"{column.key} against time per frame")
    return f'<svg viewBox="0 0 {_WIDTH} {height:.0f}" role="img" aria-label="{label}">{"".join(parts)}</svg>'


def _linear_ticks(low: float, high: float) -> list[float]:
    span = (high - low) or abs(high) or 1
    power = 10 ** math.floor(math.log10(span / 5))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= span / 5)
    return [step * index for index in range(math.floor(low / step - 0.1), math.ceil(high / step + 0.1) + 1)]


def _log_ticks(low: float, high: float) -> list[float]:
    factors = (1, 2, 5) if high / low < 300 else (1,)
    powers = range(math.floor(math.log10(low)) - 1, math.ceil(math.log10(high)) + 2)
    ticks = [factor * 10.0**power for power in powers for factor in factors]
    first, last = max(tick for tick in ticks if tick < low), min(tick for tick in ticks if tick > high)
    return [tick for tick in ticks if first <= tick <= last]


def _scale(low: float, high: float, start: float, end: float) -> Callable[[float], float]:
    return lambda value: start + (value - low) / (high - low) * (end - start)


def _line(kind: str, x1: float, y1: float, x2: float, y2: float) -> str:
    return f'<line class="{kind}" x1="{x1:.1f}" y1="{y1:.1f}" x2="{x2:.1f}" y2="{y2:.1f}"/>'


def _text(anchor: str, x: float, y: float, text: str) -> str:
    return f'<text text-anchor="{anchor}" x="{x:.1f}" y="{y:.1f}">{escape(text)}</text>'
