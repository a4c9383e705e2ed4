"""Apply LUT files to a video, a photo or a folder."""

from lutbench.cli.options import add_interpolation, add_lut_kind, add_media_arguments, media_options
from lutbench.cli.parsing import Parser
from lutbench.lut.job import apply


def main(args: list[str]) -> None:
    parser = Parser(prog="lutbench apply", description=__doc__)
    parser.add_argument(
        "--lut",
        action="append",
        required=True,
        metavar="FILE",
        help="a .cube, .3dl, .vlt or LUT image; give several to apply them in order",
    )
    add_lut_kind(parser)
    add_interpolation(parser)
    add_media_arguments(parser)
    given = parser.parse_args(args)

    options = media_options(given)
    apply(
        given.input,
        given.output,
        given.lut,
        strength=given.strength,
        interpolation=given.interpolation,
        options=options,
    )
