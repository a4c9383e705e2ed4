"""`lutbench leaderboard`: make tables and a page from result files."""

from pathlib import Path

from lutbench.cli.parsing import Parser
from lutbench.experiments.runs import DEFAULT_ROOT


def main(args: list[str]) -> None:
    parser = Parser(
        prog="lutbench leaderboard",
        description="Write leaderboard.md, .csv, .tex and .html from result files, and print the tables.",
    )
    add = parser.add_argument
    add("results", nargs="*", type=Path, metavar="RESULTS", help=f"files or folders (default: {DEFAULT_ROOT})")
    add("--output", type=Path, metavar="FOLDER", help="where to write (default: with the first of RESULTS)")
    add(
        "--baseline",
        action="append",
        default=[],
        metavar="ROW",
        help="compare the others with it (default: the top row)",
    )
    add("--about", type=Path, metavar="FILE", help="words, sections and claims (default: about.yaml with the results)")
    add("--all_published", action="store_true", help="also show published figures for sets with no result")
    add("--no_pictures", action="store_true", help="keep the runs' pictures out of the page")
    options = parser.parse_args(args)

    from lutbench.experiments.leaderboard import write_leaderboard
    from lutbench.experiments.leaderboard.about import ABOUT_FILE, read_about
    from lutbench.experiments.results import find_results

    results, folder = find_results(options.results)
    file = options.about or folder / ABOUT_FILE
    about = read_about(file) if options.about or file.exists() else None
    shown = {"all_published": options.all_published, "pictures": not options.no_pictures}
    print(write_leaderboard(results, options.output or folder, baselines=options.baseline, about=about, **shown))
