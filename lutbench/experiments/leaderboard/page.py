"""The leaderboard as one HTML page that loads nothing from elsewhere."""

import base64
import hashlib
import io
import logging
from collections.abc import Iterator
from pathlib import Path

import jinja2
from PIL import Image

from lutbench.colour.codes import to_dtype
from lutbench.errors import LutbenchError
from lutbench.experiments.leaderboard.about import About
from lutbench.experiments.leaderboard.layout import KEY, Entry, Grid, lay_out
from lutbench.experiments.leaderboard.methods import method_cards
from lutbench.experiments.leaderboard.plot import quality_against_speed
from lutbench.experiments.leaderboard.tables import Row, Table
from lutbench.media import read_rgb

log = logging.getLogger(__name__)

PICTURES_PER_ROW = 3
_PICTURE_BOX = (1200, 600)


def as_html(tables: list[Table], about: About, pictures: bool) -> str:
    page, style, script = (
        Path(__file__).with_name(f"page.{kind}").read_text("utf-8") for kind in ("html", "css", "js")
    )
    sections = [
        {
            "layout": (layout := lay_out(table)),
            "bodies": _bodies(layout.scores, [row.kind for row in table.rows]),
            "differences": layout.differences and _bodies(layout.differences, ["run"] * len(layout.differences.body)),
            "plots": [plot for column in table.columns if (plot := quality_against_speed(table, column))],
            "figures": [(row.name, images) for row in table.rows if pictures and (images := list(_images(row)))],
        }
        for table in tables
    ]
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    template = jinja2.Environment(autoescape=True, trim_blocks=True, keep_trailing_newline=True).from_string(page)
    shown = [(picture.caption, _embedded(picture.file)) for picture in about.pictures if pictures]
    parts = {"about": about, "pictures": shown, "sections": sections, "cards": method_cards(tables, about)}
    return template.render(key=KEY, style=style, script=script, script_digest=digest, **parts)


def _bodies(grid: Grid, kinds: list[str]) -> list[tuple[str, list[tuple[str, list[Entry]]]]]:
    """Each group's heading and lines. Sorting stays within one, so it never ranks rows that do not compete."""
    bodies: list[tuple[str, list[tuple[str, list[Entry]]]]] = []
    for index, (kind, entries) in enumerate(zip(kinds, grid.body, strict=True)):
        if not index or index in grid.breaks or (kind == "published") != (kinds[index - 1] == "published"):
            bodies.append((grid.breaks.get(index, ""), []))
        bodies[-1][1].append((kind, entries))
    return bodies


def _embedded(path: Path) -> str:
    """A picture file as it is, so that an animation still moves."""
    with Image.open(path) as picture:
        return f"data:{picture.get_format_mimetype()};base64,{base64.b64encode(path.read_bytes()).decode()}"


def _images(row: Row) -> Iterator[tuple[str, str]]:
    """The first seed's pictures that still lie in its run folder, as base64. A result cannot name any other file."""
    if not row.results:
        return
    file, result = next(iter(row.results.items()))
    folder = file.parent.resolve()
    paths = [path for name in result.pictures if (path := (folder / name).resolve()).is_relative_to(folder)]
    for path in [path for path in paths if path.is_file()][:PICTURES_PER_ROW]:
        try:
            picture = Image.fromarray(to_dtype(read_rgb(path), "uint8"))
        except LutbenchError as error:
            log.warning("%s", error)
            continue
        picture.thumbnail(_PICTURE_BOX)
        encoded = io.BytesIO()
        picture.save(encoded, "JPEG", quality=85)
        yield path.stem, base64.b64encode(encoded.getvalue()).decode()
