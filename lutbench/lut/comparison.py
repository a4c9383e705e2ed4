"""One frame under several LUTs and strengths, or beside other files, as the panels of a sheet."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from lutbench.errors import LutbenchError
from lutbench.lut.value import LUT, LUT_SUFFIXES
from lutbench.media import Options, is_image, natural_key
from lutbench.media.images.grading import grade_photo
from lutbench.media.images.picture import Picture
from lutbench.media.images.reading import read_picture
from lutbench.media.images.sheet import Box, Panel, detailed_box, panel
from lutbench.media.images.writing import over_white
from lutbench.media.jobs import Job
from lutbench.media.recipe import Recipe
from lutbench.media.times import Time


class Comparison:
    """A frame is cut down once to what the sheet shows of it, so that each further LUT costs little."""

    def __init__(self, path: Path, time: Time | None, zooms: Sequence[Box | None], width: int) -> None:
        """`time` is for videos, where None is the middle. A zoom of None goes where there is most detail."""
        self.path, self.time, self.width = path, time, width
        self.picture = _frame(path, time)
        self.zooms = [box or detailed_box(self.picture.rgb) for box in zooms]
        self.view = panel(path.name, self.picture.pixels(allow_grey=False), self.zooms, width)

    def original(self, caption: str) -> Panel:
        return self.view.mapped(caption, lambda pixels: _shown(self._part(pixels)))

    def under(self, lut: LUT, caption: str, options: Options) -> Panel:
        """As `apply` would write it, and as a screen then shows that."""
        grade = functools.partial(grade_photo, job=Job(self.path, self.path), recipe=Recipe(lut, options), quiet=True)
        return self.view.mapped(caption, lambda pixels: _shown(grade(self._part(pixels))))

    def other(self, path: Path, caption: str) -> Panel:
        """Another file at the same time, with the zooms on the same places even if its size differs."""
        rgb = _shown(_frame(path, self.time))
        (rows, columns), (our_rows, our_columns) = rgb.shape[:2], self.picture.rgb.shape[:2]
        zooms = [
            Box(
                x * columns // our_columns,
                y * rows // our_rows,
                max(1, width * columns // our_columns),
                max(1, height * rows // our_rows),
            )
            for x, y, width, height in self.zooms
        ]
        return panel(caption, rgb, zooms, min(self.width, our_columns))

    def _part(self, pixels: np.ndarray) -> Picture:
        return replace(self.picture, rgb=pixels[..., :3], alpha=pixels[..., 3] if pixels.shape[2] == 4 else None)


def _frame(path: Path, time: Time | None) -> Picture:
    if path.is_dir():
        raise LutbenchError(f"{path} is a folder: name one photo or video (a folder of LUTs follows --lut)")
    if is_image(path):
        return read_picture(path)
    from lutbench.media.video.preview import picture_at

    return picture_at(path, time)


def _shown(picture: Picture) -> np.ndarray:
    return over_white(picture.in_srgb()).rgb


def luts_in(folder: Path) -> list[Path]:
    """The files in a folder and its subfolders that are named like LUTs, in natural order."""
    inside = (path for path in folder.rglob("*") if path.suffix.lower() in LUT_SUFFIXES and not path.is_dir())
    found = [path for path in inside if not any(part.startswith(".") for part in path.relative_to(folder).parts)]
    if not found:
        raise LutbenchError(f"{folder}: no LUT files in this folder")
    return sorted(found, key=natural_key)


def short_names(paths: Sequence[Path]) -> list[str]:
    """File names, with as many of their folders as it takes to tell different files apart."""
    by_tail: dict[tuple[str, ...], set[Path]] = {}
    whole = [path.absolute() for path in paths]
    for path in whole:
        for start in range(len(path.parts)):
            by_tail.setdefault(path.parts[start:], set()).add(path)
    tails = ((path.parts[start:] for start in reversed(range(len(path.parts)))) for path in whole)
    return ["/".join(next(tail for tail in some if len(by_tail[tail]) == 1)) for some in tails]
