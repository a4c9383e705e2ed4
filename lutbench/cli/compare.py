"""Make a labelled sheet of one frame under several LUTs and strengths, or beside other files."""

import argparse
import logging
import math
from pathlib import Path
from typing import Any

from lutbench.cli.options import add_interpolation, add_lut_kind, strength, time
from lutbench.cli.parsing import Parser
from lutbench.errors import LutbenchError
from lutbench.lut import read_lut
from lutbench.lut.comparison import Comparison, luts_in, short_names
from lutbench.media import Options, check_output, is_image, write_rgb
from lutbench.media.images.sheet import Box, Panel, draw, read_box
from lutbench.media.images.writing import image_format
from lutbench.media.jobs import some_of
from lutbench.media.progress import progress_bar

log = logging.getLogger(__name__)

_MOST_PANELS = 1000
_USUAL_WIDTH, _USUAL_SHEET_WIDTH = 640, 6400


def main(args: list[str]) -> None:
    given = _parse(args)
    named = {file: path for path in given.lut for file in (luts_in(path) if path.is_dir() else [path])}
    files = [file for file, path in named.items() if file == path or file.resolve() != given.sheet.resolve()]
    image_format(given.sheet)
    check_output(given.sheet, given.overwrite, [given.input, *given.others, *files])
    if given.sheet.exists() and len(files) < len(named) and _is_lut(given.sheet):
        raise LutbenchError(f"{given.sheet} is one of the LUTs, and inputs are never replaced: choose another output")
    strengths = given.strength or [1.0]
    total = 1 + len(given.others) + len(files) * len(strengths)
    if total > _MOST_PANELS:
        raise LutbenchError(f"that is {total} pictures, and a sheet holds {_MOST_PANELS}: give fewer LUTs")
    width = given.width or min(_USUAL_WIDTH, _USUAL_SHEET_WIDTH // (given.columns or _columns(total)))

    comparison = Comparison(given.input, given.time, given.zoom, width)
    first, *names = short_names([given.input, *given.others])
    plain = [comparison.original(first), *map(comparison.other, given.others, names)]
    graded, failed = [], []
    with progress_bar(given.sheet.name, len(files), "LUTs", len(files) > 20) as bar:
        for file, name in zip(files, short_names(files), strict=True):
            bar.update()
            try:
                lut = read_lut(file, interpolation=given.interpolation)
            except LutbenchError as error:
                if named[file] == file:
                    raise
                log.warning("skipping %s", error)
                failed += [] if is_image(file) else [name]  # packs of LUTs come with sample photos
                continue
            captions = [f"{name} at {amount * 100:g}%" if given.strength else name for amount in strengths]
            options = Options(lut_kind=given.lut_kind)
            graded.append(
                [comparison.under(lut.blend(s), text, options) for s, text in zip(strengths, captions, strict=True)]
            )
    if files and not graded:
        raise LutbenchError("none of those files is a LUT")
    write_rgb(given.sheet, draw(_arranged(plain, graded, given.columns)))
    if failed:
        raise LutbenchError(f"{given.sheet} lacks the LUTs that could not be read: {some_of(failed)}")


def _is_lut(path: Path) -> bool:
    try:
        read_lut(path)
    except LutbenchError:
        return False
    return True


def _columns(count: int) -> int:
    return count if count <= 3 else math.ceil(math.sqrt(count))


def _arranged(plain: list[Panel], graded: list[list[Panel]], columns: int | None) -> list[list[Panel]]:
    """A few LUTs at several strengths get a row each, which starts with the input. Otherwise a grid."""
    if columns is None and 0 < len(graded) <= 12 and len(graded[0]) > 1:
        return [plain] * (len(plain) > 1) + [[plain[0], *row] for row in graded]
    panels = plain + [one for row in graded for one in row]
    columns = columns or _columns(len(panels))
    return [panels[start : start + columns] for start in range(0, len(panels), columns)]


def _parse(args: list[str]) -> argparse.Namespace:
    parser = Parser(prog="lutbench compare", description=__doc__)
    parser.add_argument("input", type=Path, metavar="INPUT", help="a photo or a video")
    parser.add_argument("sheet", type=Path, metavar="SHEET.png", help="the image to write")
    parser.add_argument("others", type=Path, nargs="*", metavar="OTHER", help="photos or videos to show beside it")
    several: dict[str, Any] = {"action": "extend", "nargs": "+", "default": []}
    parser.add_argument("--lut", type=Path, metavar="FILE_OR_FOLDER", help="each LUT gets its own picture", **several)
    parser.add_argument("--strength", type=strength, metavar="S", help="one for each of these (default: 1)", **several)
    parser.add_argument(
        "--time", "--preview", type=time, metavar="TIME", help="a video's frame, at 12.5 or 1:05 (default: the middle)"
    )
    parser.add_argument(
        "--zoom", type=zoom, metavar="X,Y,W,H", help="enlarge this part of INPUT below each picture, or auto", **several
    )
    parser.add_argument("--columns", type=count, metavar="N", help="pictures in a row (default: a square grid)")
    parser.add_argument(
        "--width", type=count, metavar="PIXELS", help=f"of a picture, at most (default: {_USUAL_WIDTH})"
    )
    add_lut_kind(parser)
    add_interpolation(parser)
    parser.add_argument("--overwrite", action="store_true", help="replace an existing sheet (never an input)")
    given = parser.parse_intermixed_args(args)
    if not given.lut and (given.strength or not given.others):
        parser.error("--strength needs --lut" if given.strength else "give --lut, or other files to show beside INPUT")
    return given


def zoom(text: str) -> Box | None:
    return None if text == "auto" else read_box(text)


def count(text: str) -> int:
    if not 1 <= int(text) <= _USUAL_SHEET_WIDTH:
        raise argparse.ArgumentTypeError(f"must be from 1 to {_USUAL_SHEET_WIDTH}, not {text}")
    return int(text)
