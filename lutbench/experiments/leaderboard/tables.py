"""Group results into tables: one per test set and protocol, one row per config, seeds pooled."""

import hashlib
import itertools
import json
import logging
import math
import re
import statistics
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

import yaml

from lutbench.errors import unknown
from lutbench.experiments.identity import what_is_trained
from lutbench.experiments.leaderboard.about import Method, Section
from lutbench.experiments.leaderboard.differences import Difference, paired_difference
from lutbench.experiments.results import Result

log = logging.getLogger(__name__)

UNCHANGED = "Unchanged input"
REFERENCE = "Reference"
PUBLISHED = Path(__file__).with_name("published.yaml")

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)


class Column(NamedTuple):
    key: str
    definition: str
    higher_is_better: bool

    @property
    def uses_reference_mean(self) -> bool:
        return self.key.endswith("_ref_mean")

    @property
    def favours_darkness(self) -> bool:
        """Whether a darker or blurrier output scores lower, however good or bad it is."""
        return self.key.startswith(("warped_lpips", "warping_error"))


class Cell(NamedTuple):
    """A mean over seeds and its sample standard deviation; `mean` is None if the score is not available."""

    mean: float | None
    spread: float | None = None
    #: A published figure, with the digits that its source gives.
    printed: str = ""


@dataclass(eq=False)
class Row:
    name: str
    kind: Literal["run", "unchanged", "reference", "published"]
    cells: dict[Column, Cell]
    #: The results behind a run's row, by file.
    results: dict[Path, Result] = field(default_factory=dict)
    source: str = ""
    #: From the table's baseline.
    differences: dict[Column, Difference] = field(default_factory=dict)
    #: The results that give its time.
    timings: list[Result] = field(default_factory=list)
    method: Method | None = None

    def values(self, name: str) -> list:
        """One field of each result that has it."""
        return [value for result in self.results.values() if (value := getattr(result, name)) not in (None, "")]

    @property
    def overlap(self) -> list[str]:
        """The test clips that its weights were trained on."""
        return sorted({name for names in self.values("overlap") for name in names})

    @property
    def trained_on(self) -> str | None:
        """The datasets of its training, in order; empty if nothing was trained, and None if that is not known."""
        if self.method and self.method.trained_on:
            return self.method.trained_on
        for stages in self.values("training"):
            return ", then ".join(
                name for name, _ in itertools.groupby(stage.data or "unknown data" for stage in stages)
            )
        return None

    @property
    def budgets(self) -> list[int]:
        """Each result's steps of training. One that does not record them gives the step of its checkpoint."""
        planned = ([stage.steps for stage in stages] for stages in self.values("training"))
        return [sum(steps) for steps in planned if None not in steps] or self.values("steps")

    @property
    def training(self) -> str:
        """Its budget in words. Rows are ranked only against those with the same."""
        if not self.values("training"):
            return "Training not recorded"
        if not self.trained_on:
            return "No training"
        steps = [stage.steps for stage in self.values("training")[0]]
        return f"Trained for {'a set time' if None in steps else f'{sum(steps):,} steps'} on {self.trained_on}"

    @property
    def milliseconds(self) -> float | None:
        seconds = [result.seconds_per_frame for result in self.timings if result.seconds_per_frame is not None]
        return 1000 * statistics.median(seconds) if seconds else None


@dataclass
class Table:
    dataset: str
    protocol: str
    #: Of the test data; empty if the table holds only published figures.
    fingerprint: str
    columns: list[Column]
    rows: list[Row]
    clips: int = 0
    frames: int = 0
    #: The row that the others are compared with.
    baseline: Row | None = None
    #: The clips of the published test set of this name, if this one is not it.
    official_clips: int | None = None
    section: Section | None = None

    def groups(self) -> dict[str, list[Row]]:
        """The measured rows, by their training."""
        return _grouped((row for row in self.rows if row.results), lambda row: row.training)

    def gather_groups(self) -> None:
        """Put each group's rows together, ahead of those that were not measured."""
        self.rows = [*itertools.chain(*self.groups().values()), *(row for row in self.rows if not row.results)]

    def ranked(self, column: Column, among: Iterable[Row] | None = None) -> list[tuple[Row, float]]:
        """The rows that compete, with their scores, best first. None is published or has seen test clips."""
        if column.favours_darkness:
            return []
        kinds = ("run", "unchanged")
        fair = (row for row in (self.rows if among is None else among) if row.kind in kinds and not row.overlap)
        means = ((row, row.cells.get(column, Cell(None)).mean) for row in fair)
        known = [(row, mean) for row, mean in means if mean is not None]
        return sorted(known, key=lambda pair: pair[1], reverse=column.higher_is_better)

    def decimals(self, column: Column) -> int:
        """Enough for four figures in the column's largest measured score."""
        means = (row.cells[column].mean for row in self.rows if column in row.cells and not row.source)
        largest = max((abs(mean or 0) for mean in means), default=0) or 1
        return min(max(3 - math.floor(math.log10(largest)), 2), 9)


def build_tables(results: Mapping[Path, Result], all_published: bool = False) -> list[Table]:
    """Published figures join the tables of their own test set; `all_published` gives the rest tables of their own."""
    shareable = {path: result.shareable() for path, result in results.items()}
    groups = _grouped(shareable.items(), lambda item: (item[1].dataset, item[1].protocol, item[1].fingerprint))
    tables = [_table(*key, dict(items)) for key, items in sorted(groups.items())]
    for entry in yaml.safe_load(PUBLISHED.read_bytes()):
        homes, official = [], entry.get("test_set", {})
        for table in tables:
            if (table.dataset, table.protocol) != (entry["dataset"], entry["protocol"]):
                continue
            if not table.fingerprint or (official and all(getattr(table, key) == official[key] for key in official)):
                homes.append(table)
            else:
                table.official_clips = official.get("clips")
        if all_published and not homes:
            homes = [Table(entry["dataset"], entry["protocol"], "", [], [])]
            tables += homes
        for table in homes:
            _add_published(table, entry)
    return tables


def compare_rows(tables: list[Table], baselines: Sequence[str] = ()) -> None:
    """Set each row against its table's baseline: the first of `baselines` that it holds, or else its top row.

    A section's own baseline comes after those.
    """
    runs = [row for table in tables for row in table.rows if row.results]
    for name in baselines:
        if not rows_named(runs, name):
            raise unknown("baseline", name, {row.name for row in runs})
    for table in tables:
        rows = [row for row in table.rows if row.results]
        if len(rows) < 2:
            continue
        names = [*baselines, table.section.baseline] if table.section and table.section.baseline else baselines
        table.baseline = base = next((row for name in names for row in rows_named(rows, name)), rows[0])
        for row, column in itertools.product(rows, table.columns):
            if row is not base and all(one.cells.get(column, Cell(None)).mean is not None for one in (row, base)):
                ours, theirs = (list(one.results.values()) for one in (row, base))
                if difference := paired_difference(ours, theirs, column.key):
                    row.differences[column] = difference


def rows_named(rows: Iterable[Row], name: str) -> list[Row]:
    """The rows of exactly this name or, failing that, this name with a grid's values or a config's digest."""
    rows = list(rows)
    longer = re.compile(re.escape(name) + r"(, [\w.]+=.*| \(config \w+\))")
    return [row for row in rows if row.name == name] or [row for row in rows if longer.fullmatch(row.name)]


def _table(dataset: str, protocol: str, fingerprint: str, results: dict[Path, Result]) -> Table:
    groups = _grouped(results.items(), lambda item: (item[1].name, _config_digest(item[1])))
    uses = Counter(name for name, _ in groups)
    rows = []
    for (name, digest), items in sorted(groups.items()):
        seeds = _one_per_seed(items)
        cells = _pooled([_by_column(result, result.scores) for result in seeds.values()])
        shown = name if uses[name] == 1 else f"{name} (config {digest})"
        rows.append(Row(shown, "run", cells, seeds, timings=list(seeds.values())))
    # Scores that borrow the reference's brightness come last, so that they never decide the rows' order.
    columns = sorted(
        dict.fromkeys(column for row in rows for column in row.cells), key=lambda one: one.uses_reference_mean
    )
    clips = max((result.clips for result in results.values()), key=len)
    table = Table(dataset, protocol, fingerprint, columns, rows, len(clips), sum(clip.frames for clip in clips))
    if columns:
        best_first = [row for row, _ in table.ranked(columns[0])]
        table.rows = best_first + [row for row in rows if row not in best_first]
    table.gather_groups()
    table.rows.append(Row(UNCHANGED, "unchanged", _shared(results.values(), lambda result: result.unchanged)))
    if reference := _shared(results.values(), lambda result: result.reference):
        table.rows.append(Row(REFERENCE, "reference", reference))
    return table


def _shared(results: Iterable[Result], scores: Callable[[Result], dict[str, float | None]]) -> dict[Column, Cell]:
    """The same pixels under the same definition score the same, whichever run measured them."""
    return {column: Cell(value) for result in results for column, value in _by_column(result, scores(result)).items()}


def _one_per_seed(items: list[tuple[Path, Result]]) -> dict[Path, Result]:
    """Testing a run again does not make another seed: the newest result stands."""
    kept = {}
    for _, repeats in sorted(_grouped(items, lambda item: item[1].seed or 0).items()):
        *older, (path, newest) = sorted(repeats, key=lambda item: item[1].created)
        kept[path] = newest
        for other, result in older:
            if result.scores != newest.scores:
                log.warning("%s is left out: %s is newer, with the same name, config and seed", other, path)
    return kept


def _pooled(seeds: list[dict[Column, float | None]]) -> dict[Column, Cell]:
    cells = {}
    for column in dict.fromkeys(column for scores in seeds for column in scores):
        values = [value for scores in seeds if (value := scores.get(column)) is not None]
        if len(values) < len(seeds):
            cells[column] = Cell(None)  # A mean over the seeds that happen to have a score would mislead.
        else:
            cells[column] = Cell(statistics.fmean(values), statistics.stdev(values) if len(values) > 1 else None)
    return cells


def _by_column(result: Result, scores: dict[str, float | None]) -> dict[Column, float | None]:
    return {
        Column(key, result.definitions.get(key, ""), result.higher_is_better[key]): value
        for key, value in scores.items()
        if key in result.scores
    }


def _add_published(table: Table, entry: dict) -> None:
    columns = []
    for key, direction in entry["metrics"].items():
        column = next((column for column in table.columns if column.key == key), None)
        if column is None:
            table.columns.append(column := Column(key, "", direction == "higher"))
        columns.append(column)
    for name, figures in entry["rows"].items():
        cells = {column: Cell(float(text), printed=text) for column, text in zip(columns, figures.split(), strict=True)}
        table.rows.append(Row(name, "published", cells, source=entry.get("sources", {}).get(name) or entry["source"]))


def _config_digest(result: Result) -> str:
    """What the seeds of one row share. A test's config says nothing of the weights, so their training counts too."""
    identity = [what_is_trained(result.config), result.model_dump(include={"training"})]
    return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:6]


def _grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups
