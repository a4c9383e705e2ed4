"""Before, after and reference, in one picture."""

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from lutbench.colour.codes import to_dtype
from lutbench.data import Clip

TALLEST = 540


def side_by_side(clip: Clip, index: int, output: np.ndarray) -> np.ndarray:
    """Frame `index` of a clip beside its output, target and style, captioned, as `(H, W, 3)` uint8."""
    panels = {"input": clip.source.read(index, 1)[0], "output": output}
    if clip.target is not None:
        panels["reference"] = clip.target.read(index, 1)[0]
    if clip.style is not None:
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
