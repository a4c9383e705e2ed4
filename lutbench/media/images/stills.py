"""Still images as plain sRGB arrays."""

import os

import numpy as np

from lutbench.files import StrPath
from lutbench.media.images.arrays import InMemory, for_file, picture_of
from lutbench.media.images.reading import read_picture
from lutbench.media.images.transparency import visible_part
from lutbench.media.images.writing import write_picture


def read_rgb(path: StrPath) -> np.ndarray:
    """An image as upright sRGB: (H, W, 3) uint8, or uint16 if the file has more than 8 bits."""
    return read_picture(path).in_srgb().rgb


def read_visible(image: StrPath | InMemory, name: str = "the picture") -> np.ndarray:
    """As `read_rgb`, for measuring: cropped to what is not transparent, and free of hidden colours."""
    picture = read_picture(image) if isinstance(image, str | os.PathLike) else picture_of(image, name)
    return visible_part(picture.in_srgb())


def write_rgb(path: StrPath, array: InMemory) -> None:
    """Write (H, W, 3) uint8, uint16 or unit-range floats (as 8 bits) in the format that the suffix names."""
    write_picture(path, for_file(picture_of(array, f"the array for {path}", floats_as=np.uint8)))
