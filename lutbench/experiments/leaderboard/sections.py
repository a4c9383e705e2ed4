"""Arrange tables as an about file says."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from lutbench.errors import LutbenchError, unknown
from lutbench.experiments.leaderboard.about import About, Section
from lutbench.experiments.leaderboard.tables import Row, Table
from lutbench.experiments.results import Result


def arranged(tables: list[Table], about: About, times: Mapping[Path, Result]) -> list[Table]:
    """One table for each section, and then those of the datasets that have none."""
    for table in tables:
        for row in table.rows:
            row.method = about.methods.get(row.name) if row.results else None
            if about.times is not None:
                row.timings = []  # A run's own time may have been taken on a busy machine.
        table.gather_groups()  # A method's `trained_on` may have set it apart.
    shown = [_section(section, tables, about, times) for section in about.sections]
    return shown + [table for table in tables if all(table.dataset != one.dataset for one in about.sections)]


def _section(section: Section, tables: list[Table], about: About, times: Mapping[Path, Result]) -> Table:
    homes = [table for table in tables if table.dataset == section.dataset]
    if not homes:
        raise unknown("dataset", section.dataset, {table.dataset for table in tables})
    if len(homes) > 1:
        raise LutbenchError(f"the results on {section.dataset} differ in their test data or protocol: keep one kind")
    (table,) = homes
    elsewhere = {name for other in about.sections if other.dataset == section.dataset for name in other.rows}
    runs = {row.name for row in table.rows if row.results}
    wanted = {*(section.rows or runs - elsewhere), *filter(None, [section.baseline])}
    for name in (wanted - runs) | {name for claim in section.claims for name in (claim.row, claim.against)} - wanted:
        raise unknown(f"row in '{section.title}'", name, runs if name in wanted else wanted)
    for key in {claim.metric for claim in section.claims} - (keys := {column.key for column in table.columns}):
        raise unknown(f"metric in '{section.title}'", key, keys)

    def copy(row: Row) -> Row:
        timed = [result for result in times.values() if result.name == row.name]
        return replace(row, differences={}, timings=timed if section.timed else row.timings)

    rows = [copy(row) for row in table.rows if row.name in wanted or not row.results]
    return replace(table, rows=rows, section=section)
