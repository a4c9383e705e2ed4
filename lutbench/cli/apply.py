"""Apply LUT files to a video, a photo or a folder."""

import argparse

from lutbench.cli.options import add_interpolation, add_lut_kind, add_media_arguments, media_options
from lutbench.lut import read_lut
from lutbench.media import render


def main(args: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="lutbench apply", description=__doc__)
    parser.add_argument(
        "--lut",
        action="append",
        required=True,
        metavar="FILE",
        help="a .cube, a .3dl or a Hald image; give several to apply them in order",
    )
    add_lut_kind(parser)
    add_interpolation(parser)
    add_media_arguments(parser)
    given = parser.parse_args(args)

    options = media_options(given)
    lut = read_lut(*given.lut, interpolation=given.interpolation).blend(given.strength)
    render(given.input, given.output, lut, options, protect=given.lut)
