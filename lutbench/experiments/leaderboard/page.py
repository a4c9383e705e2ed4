"""The leaderboard as one HTML page that loads nothing from elsewhere."""

import base64
import hashlib
import io
import logging
from html import escape
from pathlib import Path

from PIL import Image

from lutbench.colour.codes import to_dtype
from lutbench.errors import LutbenchError
from lutbench.experiments.leaderboard.layout import KEY, Entry, heading, lay_out
from lutbench.experiments.leaderboard.plot import quality_against_speed
from lutbench.experiments.leaderboard.tables import Row, Table
from lutbench.media import read_rgb

log = logging.getLogger(__name__)

PICTURES_PER_ROW = 3
_PICTURE_BOX = (1200, 600)


def as_html(tables: list[Table], pictures: bool) -> str:
    style, script = (Path(__file__).with_name(f"page.{kind}").read_text("utf-8") for kind in ("css", "js"))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    links = "".join(f'<a href="#table{n}">{escape(table.dataset)}</a>' for n, table in enumerate(tables))
    sections = "\n".join(
        f'<section id="table{n}">{_section(table, pictures)}</section>' for n, table in enumerate(tables)
    )
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<title>lutbench leaderboard</title>
<style>{style}</style>
</head>
<body>
<h1>lutbench leaderboard</h1>
<p class="aside">{escape(KEY)} Click a heading to sort.</p>
<nav>{links if len(tables) > 1 else ""}</nav>
{sections}
<script>{script}</script>
</body>
</html>
"""


def _section(table: Table, pictures: bool) -> str:
    layout = lay_out(table)
    header = "".join(
        f'<th scope="col" data-first="{"descending" if text.endswith("↑") else "ascending"}">'
        f"<button>{escape(text)}</button></th>"
        for text in layout.header
    )
    # Published figures have a body of their own, so that sorting never ranks them with measured ones.
    bodies = {False: "", True: ""}
    for row, entries in zip(table.rows, layout.body, strict=True):
        bodies[row.kind == "published"] += f'<tr class="{row.kind}">{"".join(map(_cell, entries))}</tr>\n'
    body = "".join(f"<tbody>\n{rows}</tbody>" for rows in bodies.values() if rows)
    parts = [
        f'<h2>{escape(layout.title)}</h2><p class="aside">{escape(layout.subtitle)}</p>',
        f'<div class="wide"><table><thead><tr>{header}</tr></thead>{body}</table></div>',
        f'<ul class="aside">{"".join(f"<li>{escape(note)}</li>" for note in layout.notes)}</ul>',
    ]
    plots = [(column, svg) for column in table.columns if (svg := quality_against_speed(table, column))]
    for index, (column, svg) in enumerate(plots):
        parts.append(_folded(f"{heading(table, column)} against speed", f'<div class="wide">{svg}</div>', index == 0))
    if figures := pictures and "".join(map(_figures, table.rows)):
        parts.append(_folded("Pictures", figures))
    if layout.commands:
        commands = escape("\n".join(layout.commands))
        parts.append(_folded("Commands", f'<pre class="wide">{commands}</pre>'))
    return "\n".join(parts)


def _cell(entry: Entry) -> str:
    number = "" if entry.number is None else f' data-number="{entry.number!r}"'
    return f"<td{number}>{f'<b>{escape(entry.text)}</b>' if entry.best else escape(entry.text)}</td>"


def _folded(title: str, content: str, unfolded: bool = False) -> str:
    return f"<details{' open' * unfolded}><summary>{escape(title)}</summary>{content}</details>"


def _figures(row: Row) -> str:
    """The first seed's pictures, if they still lie in its run folder. A result cannot name any other file."""
    if not row.results:
        return ""
    file, result = next(iter(row.results.items()))
    folder = file.parent.resolve()
    paths = [path for name in result.pictures if (path := (folder / name).resolve()).is_relative_to(folder)]
    images = "".join(map(_image, [path for path in paths if path.is_file()][:PICTURES_PER_ROW]))
    return f"<figure><figcaption>{escape(row.name)}</figcaption>{images}</figure>" if images else ""


def _image(path: Path) -> str:
    try:
        pixels = read_rgb(path)
    except LutbenchError as error:
        log.warning("%s", error)
        return ""
    picture = Image.fromarray(to_dtype(pixels, "uint8"))
    picture.thumbnail(_PICTURE_BOX)
    encoded = io.BytesIO()
    picture.save(encoded, "JPEG", quality=85)
    data = base64.b64encode(encoded.getvalue()).decode()
    return f'<img alt="{escape(path.stem)}" title="{escape(path.stem)}" src="data:image/jpeg;base64,{data}">'
