"""Which methods and test sets a paper shows, in what order and under what names."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from lutbench.errors import LutbenchError, unknown
from lutbench.experiments.leaderboard.layout import title
from lutbench.experiments.leaderboard.tables import UNCHANGED, Row, Table, rows_named


@dataclass(frozen=True)
class Selection:
    methods: list[str]
    #: By title. Each has one row for each method, in their order; a row is empty where the method was not tested.
    tables: dict[str, Table]
    renamed: Mapping[str, str]

    def shown(self, name: str) -> str:
        return self.renamed.get(name, name)


def select(tables: list[Table], rows: Sequence[str], datasets: Sequence[str], renamed: Mapping[str, str]) -> Selection:
    """By default every test set but the validation ones, and every measured row, with the best last."""
    uses = Counter(map(title, tables))
    titled = {title(one) + f" [{one.fingerprint[:6]}]" * (uses[title(one)] > 1): one for one in tables}
    if len(titled) < len(tables):
        titled = {f"{title(one)} [{one.fingerprint[:6]}, {one.protocol}]": one for one in tables}
    tested = [name for name, table in titled.items() if not table.dataset.endswith(", validation")]
    names = [_dataset_named(name, titled) for name in datasets] or tested or list(titled)
    chosen = {name: titled[name] for name in names}
    measured = (row.name for table in chosen.values() for row in reversed(table.rows) if row.results)
    methods = list(dict.fromkeys(rows or [UNCHANGED, *measured]))
    everyone = [row for table in chosen.values() for row in table.rows]
    for method in methods:
        if not rows_named(everyone, method):
            raise unknown("row", method, {row.name for row in everyone})
    cut = {name: replace(table, rows=[_row(table, method) for method in methods]) for name, table in chosen.items()}
    # A dataset is renamed by its title, or as it was chosen.
    titles = {old: _dataset_named(old, titled) for old in renamed if old in datasets and old not in methods}
    return Selection(methods, cut, {titles.get(old, old): new for old, new in renamed.items()})


def _dataset_named(name: str, titled: dict[str, Table]) -> str:
    """A title, or a part of just one. Validation data is meant only if nothing else fits."""
    matches = [one for one in titled if one == name] or [one for one in titled if name.lower() in one.lower()]
    matches = [one for one in matches if not titled[one].dataset.endswith(", validation")] or matches
    if not matches:
        raise unknown("dataset", name, titled)
    if len(matches) > 1:
        raise LutbenchError(f"'{name}' could be the dataset {' or '.join(map(repr, matches))}")
    return matches[0]


def _row(table: Table, method: str) -> Row:
    """A measured row comes before a published one of the same name."""
    measured = rows_named((row for row in table.rows if not row.source), method)
    rows = measured or rows_named(table.rows, method)
    if len(rows) > 1:
        raise LutbenchError(
            f"on {table.dataset}, '{method}' could be the row {' or '.join(repr(row.name) for row in rows)}"
        )
    return rows[0] if rows else Row(method, "run", {})
