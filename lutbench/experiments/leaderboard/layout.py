"""What a table shows, as plain text that each format then escapes and marks up."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from lutbench.experiments.leaderboard.claims import Finding, findings
from lutbench.experiments.leaderboard.differences import CONFIDENCE
from lutbench.experiments.leaderboard.names import metric_name
from lutbench.experiments.leaderboard.tables import Cell, Column, Row, Table

KEY = (
    "Scores are the mean ± the standard deviation over seeds. Bold marks the best of the rows that had the same "
    "training. n/a: the metric has no value here; a dash: it was not measured. Published figures are not ranked."
)
REFERENCE_MEAN = (
    "Ref. mean: the output is first scaled to the reference's mean brightness, which no method knows in use. "
    "These scores do not compare with plain ones."
)
WARPED = (
    "Warped scores are not ranked, because a darker or blurrier picture scores lower. Read them beside the "
    "reference's own, where there is one, and the other scores."
)
FLOPS = "GFLOPs are for one 256x256 frame: convolutions and matrix products, at two per multiply-add"


class Entry(NamedTuple):
    text: str
    #: What to sort by.
    number: float | None = None
    best: bool = False
    second: bool = False


class Grid(NamedTuple):
    header: list[str]
    #: The first entry of each row is its name.
    body: list[list[Entry]]
    #: The heading of each group of rows, by the index of its first.
    breaks: Mapping[int, str] = {}

    @classmethod
    def of(cls, columns: Iterable[tuple[str, list[Entry]]]) -> "Grid":
        header, entries = zip(*columns, strict=True)
        return cls(list(header), [list(row) for row in zip(*entries, strict=True)])


@dataclass(frozen=True)
class Layout:
    title: str
    text: str
    findings: list[Finding]
    subtitle: str
    scores: Grid
    notes: list[str]
    #: Each row minus the baseline, if any could be compared, and the words that introduce it.
    differences: Grid | None
    comparison: str
    commands: list[str]


def lay_out(table: Table) -> Layout:
    sources = list(dict.fromkeys(row.source for row in table.rows if row.source))
    names = [
        Entry(f"{row.name} (published [{sources.index(row.source) + 1}])" if row.source else marked_name(row))
        for row in table.rows
    ]
    columns = [("Method", names), *((heading(table, column), _by_group(table, column)) for column in table.columns)]
    # A row that an about file describes has its training and its command there.
    described = all(row.method for row in table.rows if row.results)
    for key, (name, entry) in FACTS.items():
        entries = [entry(row) for row in table.rows]
        if any(one.text != "-" for one in entries) and not (described and key in ("training", "steps")):
            columns.append((name, entries))
    return Layout(
        table.section.title if table.section else title(table),
        table.section.text if table.section else "",
        findings(table),
        f"Protocol: {table.protocol}; {_test_data(table)}.",
        Grid.of(columns)._replace(breaks=_breaks(table) if described or len(table.groups()) > 1 else {}),
        [*_cautions(table), *_conditions(table), *(f"[{n}] {text}" for n, text in enumerate(sources, 1))],
        *_differences(table),
        list(dict.fromkeys(command for row in table.rows if not row.method for command in row.values("command"))),
    )


def _breaks(table: Table) -> dict[int, str]:
    breaks = {table.rows.index(rows[0]): training for training, rows in table.groups().items()}
    rest = sum(bool(row.results) for row in table.rows)
    return breaks and breaks | {rest: "For comparison"}


def title(table: Table) -> str:
    if table.official_clips is None:
        return table.dataset
    fewer = 0 < table.clips < table.official_clips
    return f"{table.dataset} ({f'{table.clips} of {table.official_clips}' if fewer else 'not the official test set'})"


def marked_name(row: Row) -> str:
    return f"{row.name} (trained on test clips)" if row.overlap else row.name


def heading(table: Table, column: Column) -> str:
    name = _column_name(table, column)
    if not column.favours_darkness:
        return f"{name} {'↑' if column.higher_is_better else '↓'}"
    own = next((row.cells.get(column, Cell(None)).mean for row in table.rows if row.kind == "reference"), None)
    return name if own is None else f"{name}, reference {own:.{table.decimals(column)}f}"


def _by_group(table: Table, column: Column) -> list[Entry]:
    """With each group ranked on its own. The unchanged input competes in all, and a row alone in its group in none."""
    groups = list(table.groups().values())
    if len(groups) < 2:
        return scores(table, column)
    entries = scores(table, column, among=[])
    unchanged = [row for row in table.rows if row.kind == "unchanged"]
    for group in (group for group in groups if len(group) > 1):
        ranked = scores(table, column, among=[*group, *unchanged])
        entries = [new if new.best else old for old, new in zip(entries, ranked, strict=True)]
    return entries


def scores(table: Table, column: Column, spreads: bool = True, among: list[Row] | None = None) -> list[Entry]:
    """A column's entry for each row. Those `among` are ranked, by default all; if they print the same, they tie."""
    decimals, ranked = table.decimals(column), table.ranked(column, among)
    places = list(dict.fromkeys(round(mean, decimals) for _, mean in ranked))
    entries = []
    for row in table.rows:
        cell = row.cells.get(column)
        if cell is None or cell.mean is None:
            entries.append(Entry("-" if cell is None else "n/a"))
            continue
        spread = f" ± {cell.spread:.{decimals}f}" if spreads and cell.spread is not None else ""
        competes = len(ranked) > 1 and row in dict(ranked)
        place = places.index(round(cell.mean, decimals)) + 1 if competes else None
        entries.append(Entry(cell.printed or f"{cell.mean:.{decimals}f}{spread}", cell.mean, place == 1, place == 2))
    return entries


def _column_name(table: Table, column: Column) -> str:
    ambiguous = Counter(other.key for other in table.columns)[column.key] > 1
    return metric_name(column.key) + (f" ({column.definition})" if ambiguous else "")


def _test_data(table: Table) -> str:
    if not table.fingerprint:
        return "published figures only"
    count = counted(table.clips, "image")
    if table.frames > table.clips:
        count = f"{counted(table.clips, 'clip')} of {table.frames:,} frames in all"
    if 0 < (scenes := _scenes(table)) < table.clips:
        count += f", from {counted(scenes, 'scene')}"
    return f"{count}; test data {table.fingerprint}" if table.clips else f"test data {table.fingerprint}"


def _scenes(table: Table) -> int:
    return len({clip.scene or clip.name for row in table.rows for clips in row.values("clips") for clip in clips})


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def _differences(table: Table) -> tuple[Grid | None, str]:
    rows = [row for row in table.rows if row.differences]
    if table.baseline is None or not rows:
        return None, ""

    def entry(row: Row, column: Column) -> Entry:
        if (difference := row.differences.get(column)) is None:
            return Entry("-")
        return Entry(difference.text(table.decimals(column)), difference.mean, difference.resolved)

    columns = [column for column in table.columns if any(column in row.differences for row in rows)]
    grid = Grid.of(
        [
            ("Method", [Entry(marked_name(row)) for row in rows]),
            *((heading(table, column), [entry(row, column) for row in rows]) for column in columns),
        ]
    )
    single = any(len(row.results) == 1 and any(row.budgets) for row in (table.baseline, *rows))
    unit = "scenes" if _scenes(table) < table.clips else "clips"
    return grid, (
        f"Each row minus {table.baseline.name}, paired over {unit} and seeds, with its {CONFIDENCE:.0%} bootstrap "
        "interval. Bold: the interval leaves out zero."
        + " For a row with one seed, the interval cannot show how much another seed would differ."
        * single
    )


def _span(values: list[int]) -> Entry:
    if not values:
        return Entry("-")
    low, high = min(values), max(values)
    return Entry(f"{low:,}" if low == high else f"{low:,} to {high:,}", high)


def _figure(value: float | None, style: str) -> Entry:
    return Entry("-") if value is None else Entry(format(value, style), value)


def _gigaflops(row: Row) -> Entry:
    value = max((flops / 1e9 for flops in row.values("flops")), default=None)
    return _figure(value, ",.0f" if (value or 0) >= 100 else "#.3g")


FACTS: dict[str, tuple[str, Callable[[Row], Entry]]] = {
    "seeds": ("Seeds", lambda row: _span([len(row.results)] if row.results else [])),
    "training": ("Trained on", lambda row: Entry("nothing" if row.trained_on == "" else row.trained_on or "-")),
    "steps": ("Steps", lambda row: _span(row.budgets)),
    "parameters": ("Parameters", lambda row: _span(row.values("parameters"))),
    "flops": ("GFLOPs", _gigaflops),
    "time": ("ms per frame", lambda row: _figure(row.milliseconds, ",.1f")),
}
"""The columns that are not scores: each one's key, its heading, and its entry for a row."""


def _cautions(table: Table) -> Iterator[str]:
    if table.official_clips is not None:
        yield f"Published figures are left out: they are for the official test set, of {table.official_clips}."
    if any(column.uses_reference_mean for column in table.columns):
        yield REFERENCE_MEAN
    if any(column.favours_darkness for column in table.columns):
        yield WARPED
    for row in table.rows:
        if seen := row.overlap:
            named = ", ".join(seen[:5]) + ", ..." * (len(seen) > 5)
            yield f"{row.name} is not ranked: it was trained on {len(seen)} of the test clips ({named})."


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
        yield from (f"{metric_name(key)}: {remark}" for key, remark in result.remarks.items())
        if result.training is None and result.steps:
            yield "The training data and budget were not recorded, so Steps is the step of the tested checkpoint"
        if result.flops is not None:
            yield FLOPS
    for result in row.timings:
        if result.seconds_per_frame is not None and result.hardware:
            yield f"Timed on {result.hardware}" + (f", backend {result.backend}" if result.backend else "")
