"""Tables and a page, made from result files."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

from lutbench.experiments.leaderboard.about import About
from lutbench.experiments.leaderboard.page import as_html
from lutbench.experiments.leaderboard.sections import arranged
from lutbench.experiments.leaderboard.tables import build_tables, compare_rows
from lutbench.experiments.leaderboard.text import as_csv, as_latex, as_markdown
from lutbench.experiments.results import Result, read_results
from lutbench.files import write_file

log = logging.getLogger(__name__)


def write_leaderboard(
    results: Mapping[Path, Result],
    folder: Path,
    *,
    all_published: bool = False,
    pictures: bool = True,
    baselines: Sequence[str] = (),
    about: About | None = None,
) -> str:
    """Write leaderboard.md, .csv, .tex and .html into `folder`, each atomically. Returns the Markdown."""
    about = about or About()
    times = read_results([about.times]) if about.times else {}
    timed = {path.resolve() for path in times}
    scored = {path: result for path, result in results.items() if path.resolve() not in timed}
    tables = arranged(build_tables(scored, all_published or about.all_published), about, times)
    compare_rows(tables, baselines)
    texts = {
        "md": as_markdown(tables, about),
        "csv": as_csv(tables),
        "tex": as_latex(tables),
        "html": as_html(tables, about, pictures),
    }
    if not texts["csv"].isascii():
        texts["csv"] = "\ufeff" + texts["csv"]  # Without the byte-order mark, Excel misreads such names.
    for suffix, text in texts.items():
        write_file(folder / f"leaderboard.{suffix}", text)
    log.info("Wrote %s, and .md, .csv and .tex beside it", folder / "leaderboard.html")
    return texts["md"]
