"""Pictures of what a model made: alone, or beside the input and the reference."""

import re
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from lutbench.colour.codes import to_dtype
from lutbench.data import Clip
from lutbench.media import write_rgb

TALLEST = 540


def side_by_side(clip: Clip, index: int, output: np.ndarray) -> np.ndarray:
    """Frame `index` of a clip beside its output, target and style, captioned, as `(H, W, 3)` uint8."""
    panels = {"input": clip.source.read(index, 1)[0], "output": output}
    if clip.target is not None:
        panels["reference"] = clip.target.read(index, 1)[0]
    if clip.style is not None and clip.style is not clip.target:
        panels["style"] = clip.style.read(0, 1)[0]
    return captioned_row(panels)


def captioned_row(panels: dict[str, np.ndarray]) -> np.ndarray:
    """`(H, W, 3)` pictures at the height of the first, each with its key in a corner."""
    height = min(len(next(iter(panels.values()))), TALLEST)
    row = []
    for caption, panel in panels.items():
        picture = ImageOps.contain(Image.fromarray(to_dtype(panel, np.uint8)), (10**6, height))
        ImageDraw.Draw(picture).text((6, 4), caption, "white", font_size=16, stroke_width=2, stroke_fill="black")
        row.append(np.asarray(picture))
    return np.concatenate(row, axis=1)


def file_name(clip_name: str) -> str:
    """A clip's name as one part of a path. No two names give the same."""
    return re.sub(r'^\.|[\\/:*?"<>|%\x00-\x1f]', lambda unsafe: f"%{ord(unsafe[0]):02X}", clip_name)


def write_pictures(pictures: dict[str, np.ndarray], folder: Path) -> list[Path]:
    paths = [folder / f"{file_name(name)}.png" for name in pictures]
    for path, picture in zip(paths, pictures.values(), strict=True):
        write_rgb(path, picture)
    return paths


def write_output(folder: Path, clip: Clip, index: int, frame: np.ndarray) -> None:
    """A still as `NAME.png`, and a clip's frames as `NAME/00000.png` and so on."""
    name = file_name(clip.name) + ("" if len(clip.source) == 1 else f"/{index:05}")
    write_rgb(folder / f"{name}.png", frame)
