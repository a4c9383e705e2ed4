"""Time lutbench beside the peers that are installed. A ratio is a row's best time over lutbench's."""

import argparse
import tempfile
from pathlib import Path

from tqdm import tqdm

from lutbench import native
from lutbench.bench import report, suites
from lutbench.cli.parsing import Parser
from lutbench.errors import LutbenchError

PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def main(args: list[str]) -> None:
    name, rest = (args[0], args[1:]) if args and not args[0].startswith("-") else ("lookups", args)
    suite = suites.load(name)
    parser = Parser(
        prog="lutbench bench [SUITE]",
        description=f"{__doc__} Suite `{name}`: {str(suite.__doc__).splitlines()[0]}",
        epilog=f"Suites: {', '.join(suites.names())}. `lutbench bench SUITE --help` describes one.",
    )
    parser.add_argument("--repeats", type=_positive, default=5, help="timed rounds (default: %(default)s)")
    parser.add_argument("--threads", type=_positive, default=native.cores(), help="(default: %(default)s)")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write every timing")
    parser.add_argument("--plot", type=Path, metavar="FILE", help=f"draw them: {', '.join(PLOT_SUFFIXES)}")
    if hasattr(suite, "add_arguments"):
        suite.add_arguments(parser)
    options = parser.parse_args(rest)
    for path in filter(None, (options.json, options.plot)):
        if path.is_dir() or not path.parent.is_dir():
            raise LutbenchError(f"cannot write {path}: name a file in a folder that exists")
    if options.plot and options.plot.suffix.lower() not in PLOT_SUFFIXES:
        raise LutbenchError(f"cannot draw {options.plot}: use one of {', '.join(PLOT_SUFFIXES)}")

    machine = report.machine(options.threads)
    title = "{processor}, threads: {threads}, backend: {backend}".format(**machine)
    print(f"{title}\n{report.HEADER}")
    comparisons = []
    with tempfile.TemporaryDirectory(prefix="lutbench-") as scratch:
        options.scratch = Path(scratch)
        for comparison in tqdm(suite.run(options), desc=name, unit="job", leave=False, disable=None):
            tqdm.write(report.table(comparison))
            comparisons.append(comparison)
    if options.json:
        report.write_json(options.json, name, machine, comparisons)
    if options.plot:
        report.write_plot(options.plot, title, comparisons)


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above 0")
    return int(text)
