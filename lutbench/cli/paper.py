"""`lutbench paper`: make a paper's LaTeX table and comparison figure from results."""

import logging
from pathlib import Path

from lutbench.cli.options import add_trust
from lutbench.cli.parsing import Parser
from lutbench.errors import LutbenchError
from lutbench.experiments.runs import DEFAULT_ROOT

log = logging.getLogger(__name__)


def main(args: list[str]) -> None:
    parser = Parser("lutbench paper", description="Write table.tex, of methods by datasets, and figure.png.")
    add = parser.add_argument
    add("results", nargs="*", type=Path, metavar="RESULTS", help=f"files or folders (default: {DEFAULT_ROOT})")
    add("--output", type=Path, metavar="FOLDER", help="where to write (default: with the first of RESULTS)")
    add("--rows", nargs="+", default=[], metavar="NAME", help="the methods, in order (default: all)")
    add("--datasets", nargs="+", default=[], metavar="NAME", help="in order; a part of the name will do")
    add("--rename", nargs=2, action="append", default=[], metavar=("OLD", "NEW"), help="a row, dataset or column")
    add("--overwrite", action="store_true", help="replace table.tex and figure.png")
    add = parser.add_argument_group("the table").add_argument
    facts = "seeds, training, steps, parameters, flops, time"
    add("--columns", nargs="+", default=[], metavar="KEY", help=f"metrics (default: all), and any of: {facts}")
    add("--caption", metavar="TEXT")
    add("--label", default="tab:results", help="(default: %(default)s)")
    add("--no_spread", action="store_true", help="leave out the standard deviation over seeds")
    add = parser.add_argument_group("the figure, from tests run with --save_outputs true").add_argument
    add("--clip", nargs="+", action="append", default=[], metavar=("NAME", "X,Y,W,H"), help="a clip and its zooms")
    add("--zoom", action="append", default=[], metavar="X,Y,W,H", help="for other clips (default: a detailed part)")
    add("--no_figure", action="store_true", help="write only the table")
    add_trust(parser)
    options = parser.parse_args(args)

    from lutbench.experiments.leaderboard.tables import build_tables
    from lutbench.experiments.paper.selection import select
    from lutbench.experiments.paper.table import paper_table
    from lutbench.experiments.results import find_results
    from lutbench.files import write_file
    from lutbench.media import check_output, write_rgb
    from lutbench.media.images.sheet import read_box

    try:
        zooms = [read_box(text) for text in options.zoom if text != "auto"]
        clips = {name: list(map(read_box, boxes)) for name, *boxes in options.clip}
    except ValueError:
        raise LutbenchError("a zoom is four whole numbers, X,Y,W,H; give each clip a --clip of its own") from None
    results, folder = find_results(options.results)
    table, figure = ((options.output or folder) / name for name in ("table.tex", "figure.png"))
    for path in [table] if options.no_figure else [table, figure]:
        check_output(path, options.overwrite)
    selection = select(build_tables(results), options.rows, options.datasets, dict(options.rename))
    columns = " ".join(options.columns).replace(",", " ").split()
    text = paper_table(selection, columns, options.caption, options.label, not options.no_spread)

    if not options.no_figure:
        from lutbench.experiments.paper.figure import paper_figure

        try:
            picture = paper_figure(selection, clips, zooms, options.trust)
        except LutbenchError as error:
            raise LutbenchError(f"no figure can be made (--no_figure writes the table alone): {error}") from error
        write_rgb(figure, picture)
        log.info("Wrote %s", figure)
    write_file(table, text)
    log.info("Wrote %s", table)
