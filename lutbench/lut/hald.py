"""Hald images: a cube of n^2 points a side, laid out as a picture n^3 pixels square."""

import math
from pathlib import Path

import numpy as np

from lutbench.colour.codes import to_dtype, to_unit
from lutbench.colour.lookup import MAX_CUBE_SIZE, ColourMap
from lutbench.colour.stages import Stage
from lutbench.errors import LutbenchError

HALD_SUFFIXES = (".png", ".tif", ".tiff")
_LEVELS = range(2, math.isqrt(MAX_CUBE_SIZE) + 1)


def read_hald(path: Path) -> list[Stage]:
    from lutbench.media.images.stills import read_picture

    pixels = read_picture(path).rgb
    height, width, _ = pixels.shape
    level = round(width ** (1 / 3))
    if level not in _LEVELS or (height, width) != (level**3, level**3):
        raise LutbenchError(
            f"{path}: a {width}x{height} picture is not a Hald image, "
            f"which is n^3 pixels square (8, 27, 64, ... 512, ... {_LEVELS[-1] ** 3})"
        )
    return [Stage(to_unit(pixels).reshape(level**2, level**2, level**2, 3))]


def write_hald(path: Path, lut: ColourMap, size: int | None) -> None:
    from lutbench.media.images.stills import write_rgb

    sizes = [level**2 for level in _LEVELS]
    if size is None:
        size = lut.size if lut.size in sizes else 64
    if size not in sizes:
        raise LutbenchError(f"a Hald image's size is one of {', '.join(map(str, sizes))}, not {size}")
    write_rgb(path, to_dtype(lut.sample(size), np.uint16).reshape(size * math.isqrt(size), -1, 3))
