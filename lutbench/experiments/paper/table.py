"""A LaTeX table of methods by datasets."""

import re
from collections.abc import Iterator, Sequence

from lutbench.errors import LutbenchError, unknown
from lutbench.experiments.leaderboard.layout import FACTS, FLOPS, REFERENCE_MEAN, Entry, Grid, heading, scores
from lutbench.experiments.leaderboard.names import metric_name
from lutbench.experiments.leaderboard.tables import Column, Row, Table
from lutbench.experiments.leaderboard.text import LATEX_NEEDS, latex_table
from lutbench.experiments.paper.selection import Selection


def paper_table(selection: Selection, keys: Sequence[str], caption: str | None, label: str, spreads: bool) -> str:
    """`keys` are metrics, shown for each dataset that has them, and keys of `FACTS`, shown once at the right."""
    if not re.fullmatch(r"[A-Za-z0-9:._/-]+", label):
        raise LutbenchError(f"the label '{label}' may hold only letters, digits and : . _ / -")
    known = list(dict.fromkeys(column.key for table in selection.tables.values() for column in _filled(table)))
    keys = list(dict.fromkeys(key.lower() for key in keys or known))
    for key in set(keys) - {*known, *FACTS}:
        raise unknown("column", key, [*known, *FACTS])
    for name in selection.renamed.keys() - {*selection.methods, *selection.tables, *keys}:
        raise unknown("name to rename", name, [*selection.methods, *selection.tables, *keys])

    columns = [("Method", [Entry(selection.shown(method)) for method in selection.methods])]
    groups = []
    for name, table in selection.tables.items():
        shown = [column for key in keys for column in _filled(table) if column.key == key]
        for column in shown:
            text = heading(table, column)
            text = text.replace(metric_name(column.key), selection.renamed.get(column.key, metric_name(column.key)), 1)
            columns.append((text, list(map(_marked, scores(table, column, spreads), table.rows))))
        if shown:
            groups.append((selection.shown(name), len(shown)))
    for key in (key for key in keys if key in FACTS and key not in known):
        by_method = zip(*(table.rows for table in selection.tables.values()), strict=True)
        columns.append((selection.renamed.get(key, FACTS[key][0]), [_fact(key, rows) for rows in by_method]))
    grid = Grid.of(columns)
    caption = caption or f"Results on {'; '.join(name for name, _ in groups)}."
    notes = _notes(selection, keys, any("±" in entry.text for row in grid.body for entry in row[1:]))
    return LATEX_NEEDS + latex_table(grid, caption, notes=notes, groups=groups, label=label, underline=True)


def _filled(table: Table) -> list[Column]:
    return [column for column in table.columns if any(column in row.cells for row in table.rows)]


def _marked(entry: Entry, row: Row) -> Entry:
    mark = "†" if row.source else "‡" if row.overlap else ""
    return entry if entry.number is None else entry._replace(text=entry.text + mark)


def _fact(key: str, rows: Sequence[Row]) -> Entry:
    """One figure if the datasets agree on it, or else each one's in their order."""
    texts = [FACTS[key][1](row).text for row in rows]
    distinct = set(texts) - {"-"}
    return Entry(" / ".join(texts) if len(distinct) > 1 else next(iter(distinct), "-"))


def _notes(selection: Selection, keys: Sequence[str], spreads: bool) -> Iterator[str]:
    rows = [row for table in selection.tables.values() for row in table.rows]
    yield "Best in bold, second underlined."
    if spreads:
        counts = sorted({len(row.results) for row in rows} - {0, 1})
        yield f"± is the standard deviation over {' or '.join(map(str, counts))} seeds."
    if any(key.endswith("_ref_mean") for key in keys):
        yield REFERENCE_MEAN
    if "flops" in keys:
        yield f"{FLOPS}."
    if any(row.source for row in rows):
        yield "† As published, and not ranked."
    if any(row.overlap for row in rows):
        yield "‡ Trained on some of the test clips, and not ranked."
