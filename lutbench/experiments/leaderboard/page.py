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
from lutbench.experiments.leaderboard.layout import KEY, lay_out
from lutbench.experiments.leaderboard.plot import quality_against_speed
from lutbench.experiments.leaderboard.tables import Row, Table
from lutbench.media import read_rgb

log = logging.getLogger(__name__)

PICTURES_PER_ROW = 3
_PICTURE_BOX = (1200, 600)


def as_html(tables: list[Table], pictures: bool) -> str:
    page, style, script = (
        Path(__file__).with_name(f"page.{kind}").read_text("utf-8") for kind in ("html", "css", "js")
    )
    sections = [
        {
            "layout": (layout := lay_out(table)),
            "lines": [(row.kind, entries) for row, entries in zip(table.rows, layout.scores.body, strict=True)],
            "differences": [("run", entries) for entries in layout.differences.body] if layout.differences else [],
            "plots": [plot for column in table.columns if (plot := quality_against_speed(table, column))],
            "figures": [(row.name, images) for row in table.rows if pictures and (images := list(_images(row)))],
        }
        for table in tables
    ]
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    template = jinja2.Environment(autoescape=True, trim_blocks=True, keep_trailing_newline=True).from_string(page)
    return template.render(key=KEY, sections=sections, style=style, script=script, script_digest=digest)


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
