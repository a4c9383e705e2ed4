"""LUTs stored as pictures, with one pixel for each point of the cube.

A Hald image lists the points in reading order, red fastest. Tiles are squares with red across and green down, one for
each step of blue. A strip is tiles in one row, or one column.
"""

import math
import re
from pathlib import Path
from typing import Literal, get_args

import numpy as np
from PIL import Image
from PIL.ExifTags import Base

from lutbench.colour.codes import to_dtype, to_unit
from lutbench.colour.lookup import MAX_CUBE_SIZE, ColourMap, check_size
from lutbench.colour.stages import Stage
from lutbench.errors import LutbenchError, unknown
from lutbench.media.images.exif import parse_exif
from lutbench.media.images.picture import Picture
from lutbench.media.images.reading import read_picture
from lutbench.media.images.writing import write_picture

Layout = Literal["hald", "tiles", "strip"]
LOSSLESS_SUFFIXES = (".png", ".tif", ".tiff")

_SQUARES = [level**2 for level in range(2, math.isqrt(MAX_CUBE_SIZE) + 1)]
_LONGEST_STRIP = 128  # points a side, which is 16,384 pixels
_NOTE = re.compile(r"lutbench layout: (hald|tiles|strip)")
_CLEARLY = 3  # how many times rougher the wrong reading must be


def read_image(path: Path, layout: Layout | None = None) -> tuple[list[Stage], str]:
    """The cube, and the image's description."""
    if layout not in (None, *get_args(Layout)):
        raise unknown("layout", layout, get_args(Layout))
    picture = read_picture(path)
    description = str(parse_exif(picture.exif).get(Base.ImageDescription, ""))
    noted = _NOTE.search(description)
    readings = _readings(picture.rgb)
    if noted and layout is None and noted[1] in readings:
        return [Stage(to_unit(readings[noted[1]]))], description
    if not readings or (layout and layout not in readings):
        height, width, _ = picture.rgb.shape
        raise LutbenchError(
            f"{path}: a {width}x{height} picture is not {f'in the layout {layout}' if layout else 'a LUT'}. "
            "A Hald image and tiles are n^3 pixels square (64, 512, ...), and a strip is n^2 by n (256x16, 1024x32)"
        )
    chosen = layout or _smoothest(path, readings)
    cube = readings[chosen]
    return [Stage(to_unit(cube[:, ::-1] if chosen == "strip" and _green_runs_up(cube) else cube))], description


def _readings(pixels: np.ndarray) -> dict[str, np.ndarray]:
    """Each cube, with axes [b, g, r, channel], that a picture of this size could be."""
    height, width, _ = pixels.shape
    size = round((height * width) ** (1 / 3))
    if not 2 <= size <= MAX_CUBE_SIZE or size**3 != height * width or height % size or width % size:
        return {}
    tiles = pixels.reshape(height // size, size, width // size, size, 3).swapaxes(1, 2).reshape(size, size, size, 3)
    if size in (height, width):
        return {"strip": tiles}
    return {"tiles": tiles, "hald": pixels.reshape(tiles.shape)}


def _smoothest(path: Path, readings: dict[str, np.ndarray]) -> str:
    """A LUT changes little from point to point. Read the wrong way, it jumps."""
    if len(readings) == 1:
        return next(iter(readings))
    # Red runs the same way in both, so a few of its steps will do.
    samples = {name: to_unit(cube[:, :, :: max(1, len(cube) // 8)]) for name, cube in readings.items()}
    roughness = {name: sum(np.mean(np.diff(cube, 2, axis) ** 2) for axis in (0, 1)) for name, cube in samples.items()}
    smooth, rough = sorted(roughness, key=roughness.__getitem__)
    if roughness[rough] > _CLEARLY * roughness[smooth] or np.array_equal(readings[smooth], readings[rough]):
        return smooth
    raise LutbenchError(
        f"{path} is smooth neither as a Hald image nor as tiles, so it may be a photo. "
        f"If it is a LUT, convert it: lutbench lut {path.name} OUT.cube --input_layout hald (or tiles)"
    )


def _green_runs_up(cube: np.ndarray) -> bool:
    """Strips made for Unity have their first row at the bottom. Green then seems to work against red and blue."""
    light = cube.sum(axis=-1, dtype=np.float32)
    blue, green, red = (np.mean(light.take(-1, axis) - light.take(0, axis)) for axis in range(3))
    return bool(red + blue > 0 if green < 0 else red < 0 and blue < 0)


def write_image(path: Path, lut: ColourMap, size: int | None, layout: Layout, notes: list[str]) -> None:
    """Hald images have 16 bits. The others have the 8 that OBS and game engines load."""
    if layout not in get_args(Layout):
        raise unknown("layout", layout, get_args(Layout))
    if layout == "strip":
        check_size(size := 32 if size is None else size, _LONGEST_STRIP)
    elif size is None:
        size = lut.size if layout == "hald" and lut.size in _SQUARES else 64
    elif size not in _SQUARES:
        raise LutbenchError(f"the size of a Hald image or tiles is one of {', '.join(map(str, _SQUARES))}, not {size}")
    rows = 1 if layout == "strip" else math.isqrt(size)
    cube = to_dtype(lut.sample(size), np.uint16 if layout == "hald" else np.uint8)
    if layout != "hald":
        cube = cube.reshape(rows, -1, size, size, 3).swapaxes(1, 2)
    exif = Image.Exif()
    exif[Base.ImageDescription] = "; ".join([f"lutbench layout: {layout}", *notes])
    write_picture(path, Picture(cube.reshape(rows * size, -1, 3), exif=exif.tobytes()))
