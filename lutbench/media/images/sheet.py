"""Labelled grids of pictures, with enlarged details: what `compare` and a paper's figure draw."""

import functools
import importlib.util
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from lutbench.colour.codes import to_dtype, to_unit
from lutbench.errors import LutbenchError
from lutbench.media.images.arrays import check_rgb
from lutbench.media.images.picture import MAX_SIDE

_OUTLINES = ("#e6194b", "#ffc400", "#00b0f0", "#3cb44b")  # one for each detail
_NARROWEST = 96  # pixels for a caption
_MOST_LINES = 4


class Box(NamedTuple):
    """In a picture's own pixels, from its top left corner."""

    x: int
    y: int
    width: int
    height: int


class Panel(NamedTuple):
    """One cell of a sheet: a picture at the size that it is drawn, and its details at their own."""

    caption: str
    picture: np.ndarray
    details: Sequence[np.ndarray]
    boxes: Sequence[Box]  # where those lie in `picture`

    def mapped(self, caption: str, change: Callable[[np.ndarray], np.ndarray]) -> "Panel":
        """The same view with other colours."""
        return Panel(caption, change(self.picture), list(map(change, self.details)), self.boxes)


def sheet(
    rows: Sequence[Sequence[tuple[str, np.ndarray]]],
    zooms: Sequence[Sequence[Box]] = (),
    for_print: bool = False,
) -> np.ndarray:
    """Rows of (caption, (H, W, 3) picture) as one (H, W, 3) uint8 picture on white.

    `zooms[i]` are outlined on each picture of row i, and enlarged below it.
    """
    panels = [
        [panel(caption, check_rgb(rgb, caption), zooms[at] if at < len(zooms) else ()) for caption, rgb in row]
        for at, row in enumerate(rows)
    ]
    return draw(panels, for_print)


def panel(caption: str, picture: np.ndarray, zooms: Sequence[Box] = (), width: int | None = None) -> Panel:
    """From (H, W, C) pixels of any type."""
    rows, columns = picture.shape[:2]
    if len(zooms) > len(_OUTLINES):
        raise LutbenchError(f"a sheet shows at most {len(_OUTLINES)} zooms")
    for x, y, w, h in zooms:
        if min(x, y) < 0 or min(w, h) < 1 or x + w > columns or y + h > rows:
            raise LutbenchError(f"the zoom {x},{y},{w},{h} is not inside {caption}, which is {columns}x{rows}")
    details = [picture[y : y + h, x : x + w].copy() for x, y, w, h in zooms]
    scale = min(1, (width or columns) / columns)
    if scale < 1:
        import cv2

        picture = cv2.resize(picture, (width or columns, max(1, round(rows * scale))), interpolation=cv2.INTER_AREA)
    return Panel(caption, picture, details, [Box(*(round(value * scale) for value in box)) for box in zooms])


def read_box(text: str) -> Box:
    """From `X,Y,W,H`. Raises ValueError, as argparse expects."""
    x, y, width, height = map(int, text.replace(",", " ").split())
    return Box(x, y, width, height)


def detailed_box(picture: np.ndarray) -> Box:
    """The part of an (H, W, 3) picture, a fifth of its width, that has the most edges."""
    import cv2

    rows, columns = picture.shape[:2]
    width = max(1, columns // 5)
    height = min(rows, max(1, width * 2 // 3))
    step = max(1, columns // 1000)
    edges = np.abs(cv2.Laplacian(cv2.blur(to_unit(picture[::step, ::step, 1]), (3, 3)), cv2.CV_32F))
    sums = cv2.blur(edges, (-(-width // step), -(-height // step)), anchor=(0, 0))
    x, y = cv2.minMaxLoc(sums[: (rows - height) // step + 1, : (columns - width) // step + 1])[3]
    return Box(x * step, y * step, width, height)


def draw(rows: Sequence[Sequence[Panel]], for_print: bool = False) -> np.ndarray:
    """(H, W, 3) uint8. Each caption stands above its picture."""
    widest = max(_NARROWEST, *(one.picture.shape[1] for row in rows for one in row))
    gap, text_size = max(4, widest // 60), max(12, widest // 22)
    if for_print:  # about 7 points, once the sheet is as wide as a page
        text_size = max(text_size, min(widest * max(map(len, rows)) // 64, widest // 9))
    drawn = [_draw_row(row, gap, text_size) for row in rows]
    size = max(row.width for row in drawn) + gap, sum(row.height + gap for row in drawn) + gap
    if max(size) > MAX_SIDE:
        raise LutbenchError(f"the sheet would be {size[0]}x{size[1]}, past {MAX_SIDE}: show fewer or smaller pictures")
    page, top = Image.new("RGB", size, "white"), gap
    for row in drawn:
        page.paste(row, (gap, top))
        top += row.height + gap
    return np.array(page)


def _draw_row(row: Sequence[Panel], gap: int, text_size: int) -> Image.Image:
    width, leading = max(_NARROWEST, *(one.picture.shape[1] for one in row)), round(1.3 * text_size)
    fonts = [_font(_font_file(one.caption), text_size) for one in row]
    captions = [_wrapped(one.caption, font, width) for one, font in zip(row, fonts, strict=True)]
    bodies = [_draw_body(one, gap) for one in row]
    top = leading * max(map(len, captions))
    image = Image.new("RGB", (len(row) * (width + gap), top + max(body.height for body in bodies)), "white")
    for at, (lines, font, body) in enumerate(zip(captions, fonts, bodies, strict=True)):
        for below, line in enumerate(reversed(lines), 1):
            ImageDraw.Draw(image).text((at * (width + gap), top - below * leading), line, "black", font)
        image.paste(body, (at * (width + gap), top))
    return image


def _draw_body(one: Panel, gap: int) -> Image.Image:
    picture = Image.fromarray(to_dtype(one.picture, np.uint8))
    if not one.details:
        return picture
    line, share = max(1, gap // 3), max(1, (picture.width + gap) // len(one.details) - gap)
    details = []
    for detail, (x, y, w, h), colour in zip(one.details, one.boxes, _OUTLINES, strict=False):
        ImageDraw.Draw(picture).rectangle((x, y, x + w, y + h), outline=colour, width=line)
        scale = min(share / detail.shape[1], picture.height / detail.shape[0])
        size = max(1, round(detail.shape[1] * scale)), max(1, round(detail.shape[0] * scale))
        # Enlarged without smoothing, so that noise and edges are seen as they are.
        method = Image.Resampling.NEAREST if scale >= 1 else Image.Resampling.BOX
        details.append(Image.fromarray(to_dtype(detail, np.uint8)).resize(size, method))
        ImageDraw.Draw(details[-1]).rectangle((0, 0, size[0] - 1, size[1] - 1), outline=colour, width=line)
    body = Image.new("RGB", (picture.width, picture.height + gap + max(shown.height for shown in details)), "white")
    body.paste(picture)
    for at, shown in enumerate(details):
        body.paste(shown, (at * (share + gap), picture.height + gap))
    return body


def _wrapped(caption: str, font: ImageFont.FreeTypeFont, width: int) -> list[str]:
    """Lines that fit, broken after a space or a file name's punctuation where there is one."""
    lines = []
    for rest in caption.encode(errors="replace").decode().splitlines():
        while rest:
            fits = next((n for n in range(1, len(rest)) if font.getlength(rest[: n + 1]) > width), len(rest))
            if fits < len(rest):
                fits = max(rest.rfind(mark, fits // 2, fits) for mark in " _-/") + 1 or fits
            lines.append(rest[:fits].rstrip())
            rest = rest[fits:]
    # Long names tend to differ at their ends.
    return lines if len(lines) <= _MOST_LINES else [lines[0], "…", *lines[2 - _MOST_LINES :]]


def _font_file(caption: str) -> str:
    """Matplotlib's DejaVu Sans, found without its slow import; for other scripts, a system font that has them."""
    spec = importlib.util.find_spec("matplotlib")
    assert spec is not None and spec.origin is not None
    usual = str(Path(spec.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf")
    if caption.isascii():
        return usual
    from matplotlib import font_manager

    letters = {ord(letter) for letter in caption if letter.isprintable()}
    files = [usual, *(font.fname for font in font_manager.fontManager.ttflist if "LastResort" not in font.fname)]
    return next((file for file in files if letters <= font_manager.get_font(file).get_charmap().keys()), usual)


@functools.cache
def _font(file: str, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(file, size)
