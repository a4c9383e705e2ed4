"""What a table shows, as plain text that each format then escapes and marks up."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from lutbench.experiments.leaderboard.tables import Column, Row, Table

KEY = (
    "Scores are the mean ± the standard deviation over seeds. Bold marks the best measured row. "
    "n/a: the metric has no value here; a dash: it was not measured. Published figures are not ranked."
)


class Entry(NamedTuple):
    text: str
    #: What to sort by.
    number: float | None = None
    best: bool = False


@dataclass(frozen=True)
class Layout:
    title: str
    subtitle: str
    header: list[str]
    #: The first entry of each row is its name.
    body: list[list[Entry]]
    notes: list[str]
    commands: list[str]


def lay_out(table: Table) -> Layout:
    sources = list(dict.fromkeys(row.source for row in table.rows if row.source))
    names = [
        Entry(f"{row.name} (published [{sources.index(row.source) + 1}])" if row.source else row.name)
        for row in table.rows
    ]
    columns = [("Method", names)]
    columns += [(heading(table, column), list(_scores(table, column))) for column in table.columns]
    if table.fingerprint:
        columns += [
            ("Seeds", [_span([len(row.results)] if row.results else []) for row in table.rows]),
            ("Steps", [_span(row.values("steps")) for row in table.rows]),
            ("Parameters", [_span(row.values("parameters")) for row in table.rows]),
            ("ms per frame", [_time(row.milliseconds) for row in table.rows]),
        ]
    test_data = f"test data {table.fingerprint}" if table.fingerprint else "published figures only"
    return Layout(
        table.dataset,
        f"Protocol: {table.protocol}; {test_data}.",
        [header for header, _ in columns],
        [list(row) for row in zip(*(entries for _, entries in columns), strict=True)],
        [*_close_calls(table), *_conditions(table), *(f"[{n}] {text}" for n, text in enumerate(sources, 1))],
        list(dict.fromkeys(command for row in table.rows for command in row.values("command"))),
    )


def heading(table: Table, column: Column) -> str:
    ambiguous = Counter(other.key for other in table.columns)[column.key] > 1
    name = f"{column.key} ({column.definition})" if ambiguous else column.key
    return f"{name} {'↑' if column.higher_is_better else '↓'}"


def _scores(table: Table, column: Column) -> Iterator[Entry]:
    ranked = table.ranked(column)
    largest = max((abs(mean) for _, mean in ranked), default=0) or 1
    decimals = min(max(3 - math.floor(math.log10(largest)), 2), 9)
    for row in table.rows:
        cell = row.cells.get(column)
        if cell is None or cell.mean is None:
            yield Entry("-" if cell is None else "n/a")
        elif cell.printed:
            yield Entry(cell.printed, cell.mean)
        else:
            spread = "" if cell.spread is None else f" ± {cell.spread:.{decimals}f}"
            yield Entry(f"{cell.mean:.{decimals}f}{spread}", cell.mean, len(ranked) > 1 and cell.mean == ranked[0][1])


def _span(values: list[int]) -> Entry:
    if not values:
        return Entry("-")
    low, high = min(values), max(values)
    return Entry(f"{low:,}" if low == high else f"{low:,} to {high:,}", high)


def _time(milliseconds: float | None) -> Entry:
    return Entry("-") if milliseconds is None else Entry(f"{milliseconds:,.1f}", milliseconds)


def _close_calls(table: Table) -> Iterator[str]:
    """Name the rows that the best one leads by no more than the spread of their difference."""
    for column in table.columns:
        ranked = [(row.name, mean, row.cells[column].spread) for row, mean in table.ranked(column)]
        if not ranked or ranked[0][2] is None:
            continue
        (best, best_mean, best_spread), *others = ranked
        close = [
            name for name, mean, spread in others if abs(best_mean - mean) <= math.hypot(best_spread or 0, spread or 0)
        ]
        if close:
            yield f"On {column.key}, the lead of {best} is within the spread over seeds for: {'; '.join(close)}."


def _conditions(table: Table) -> Iterator[str]:
    """Metrics' caveats and the hardware, each once, with the rows that it concerns unless that is all."""
    runs = [row for row in table.rows if row.results]
    concerned: dict[str, list[str]] = {}
    for row in runs:
        for note in dict.fromkeys(_notes_on(row)):
            concerned.setdefault(note, []).append(row.name)
    for note, names in concerned.items():
        yield f"{note}." if len(names) == len(runs) else f"{note} ({'; '.join(names)})."


def _notes_on(row: Row) -> Iterator[str]:
    for result in row.results.values():
        yield from (f"{key}: {remark}" for key, remark in result.remarks.items())
        if result.seconds_per_frame is not None and result.hardware:
            yield f"Timed on {result.hardware}" + (f", backend {result.backend}" if result.backend else "")
