"""Convert LUT files, compose several into one, or draw one."""

import logging
from typing import get_args

from lutbench.cli.options import add_interpolation, add_lut_kind, add_strength_and_overwrite
from lutbench.cli.parsing import Parser
from lutbench.lut import read_lut
from lutbench.lut.images import Layout
from lutbench.lut.value import check_writable
from lutbench.media import check_output

log = logging.getLogger(__name__)


def main(args: list[str]) -> None:
    parser = Parser(
        prog="lutbench lut",
        usage="%(prog)s IN [IN ...] OUT [options]\n       %(prog)s IN --plot FILE.png",
        description=__doc__,
    )
    parser.add_argument(
        "files", nargs="+", metavar="IN ... OUT", help="LUTs in order, then the .cube or image to write"
    )
    parser.add_argument("--size", type=int, metavar="N", help="points a side (default: the input's, or 65)")
    parser.add_argument("--plot", metavar="FILE.png", help="draw the colour cube and the curves")
    layouts = get_args(Layout)
    parser.add_argument("--layout", choices=layouts, help="of an image to write (default: hald; OBS takes tiles)")
    parser.add_argument("--input_layout", choices=layouts, help="of an image to read (default: told from its content)")
    add_lut_kind(parser)
    add_interpolation(parser)
    add_strength_and_overwrite(parser)
    given = parser.parse_intermixed_args(args)
    if len(given.files) == 1 and not given.plot:
        parser.error("give an output file, or --plot")
    inputs, output = (given.files[:-1], given.files[-1]) if len(given.files) > 1 else (given.files, None)
    if output == given.plot:
        parser.error("the output and --plot are the same file")
    if output:
        check_writable(output, given.layout)
    for path in filter(None, (output, given.plot)):
        check_output(path, given.overwrite, inputs)

    lut = read_lut(*inputs, interpolation=given.interpolation, layout=given.input_layout).blend(given.strength)
    if given.plot:
        from lutbench.lut.plot import plot_lut

        plot_lut(lut, given.plot)
    if output:
        if min(lut.domain[0]) < 0 or max(lut.domain[1]) > 1:
            log.warning("%s also covers inputs outside 0 to 1, which %s does not", inputs[0], output)
        lut.as_kind(given.lut_kind or lut.kind).write(output, given.size, given.layout)
