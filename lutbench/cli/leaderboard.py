"""`lutbench leaderboard`: make tables and a page from result files."""

import argparse
from pathlib import Path

from lutbench.errors import LutbenchError
from lutbench.experiments.runs import DEFAULT_ROOT


def main(args: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="lutbench leaderboard",
        description="Write leaderboard.md, .csv, .tex and .html from result files, and print the tables.",
    )
    add = parser.add_argument
    add("results", nargs="*", type=Path, metavar="RESULTS", help=f"files or folders (default: {DEFAULT_ROOT})")
    add("--output", type=Path, metavar="FOLDER", help="where to write (default: with the first of RESULTS)")
    add("--all_published", action="store_true", help="also show published figures for sets with no result")
    add("--no_pictures", action="store_true", help="keep the runs' pictures out of the page")
    options = parser.parse_args(args)

    from lutbench.experiments.leaderboard import write_leaderboard
    from lutbench.experiments.results import read_results

    places = options.results or [DEFAULT_ROOT]
    results = read_results(places) if options.results or DEFAULT_ROOT.exists() else {}
    if not results:
        raise LutbenchError(f"no results in {', '.join(map(str, places))}: `lutbench test` writes them")
    folder = options.output or (places[0] if places[0].is_dir() else places[0].parent)
    print(write_leaderboard(results, folder, all_published=options.all_published, pictures=not options.no_pictures))
