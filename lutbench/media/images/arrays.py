"""Pictures that a program hands over in memory: NumPy arrays and Pillow's images."""

from dataclasses import replace

import numpy as np
from PIL import Image
from PIL.ExifTags import Base

from lutbench.colour.codes import to_dtype
from lutbench.errors import LutbenchError
from lutbench.media.images.exif import parse_exif, portable_exif
from lutbench.media.images.picture import MAX_SIDE, TOO_LARGE, Picture
from lutbench.media.images.reading import from_pillow
from lutbench.media.images.writing import pillow_info
from lutbench.media.orientation import Orientation

InMemory = np.ndarray | Image.Image

_LOWEST, _HIGHEST = -0.5, 2  # a LUT or a network may overshoot 0 to 1; floats beyond these are on another scale


def check_rgb(array: object, name: str = "the picture", *, ndim: tuple[int, ...] = (3,)) -> np.ndarray:
    """`array` as uint8, uint16 or unit-range floats of shape (H, W, 3), or (T, H, W, 3) if `ndim` allows 4."""
    pixels = _as_array(array, name)
    if pixels.ndim not in ndim or pixels.shape[-1] != 3:
        _refuse_shape(pixels, name, " or ".join("(H, W, 3)" if count == 3 else "(T, H, W, 3)" for count in ndim))
    return _checked_values(pixels, name)


def picture_of(image: object, name: str = "the picture", floats_as: type = np.uint16) -> Picture:
    """An image of Pillow's as it is stored, or an array of (H, W) or (H, W, 1 to 4)."""
    if isinstance(image, Image.Image):
        try:
            picture = replace(from_pillow(image, Orientation()), exif=image.info.get("exif"))
        except (OSError, ValueError) as error:
            raise LutbenchError(f"cannot read {name}: {error}") from error
        _checked_values(picture.rgb, name)
        return picture
    pixels = _as_array(image, name)
    if pixels.ndim not in (2, 3) or (pixels.ndim == 3 and pixels.shape[2] > 4):
        _refuse_shape(pixels, name, "(H, W, 3), (H, W, 4) or (H, W)")
    pixels = _checked_values(np.atleast_3d(pixels), name)
    return Picture.from_pixels(to_dtype(pixels, floats_as) if pixels.dtype.kind == "f" else pixels)


def as_pillow(picture: Picture) -> Image.Image:
    """Pillow holds colour in 8 bits, and can say what it means only with a profile."""
    picture = picture if picture.icc and not picture.is_hdr else picture.in_srgb()
    pixels = picture.pixels()
    image = Image.fromarray(pixels if pixels.ndim == 2 else to_dtype(pixels, np.uint8))
    image.info.update(pillow_info(picture))
    return image


def for_file(picture: Picture) -> Picture:
    """An image of Pillow's is as it was stored. Like any photo, it is written upright and without its old thumbnail."""
    exif = parse_exif(picture.exif)
    upright = Orientation.from_exif(exif.get(Base.Orientation)).upright
    alpha = None if picture.alpha is None else upright(picture.alpha)
    return replace(picture, rgb=upright(picture.rgb), alpha=alpha, exif=portable_exif(exif))


def _as_array(array: object, name: str) -> np.ndarray:
    if isinstance(array, Image.Image):
        return picture_of(array, name).in_srgb().rgb
    try:
        return np.asarray(array)
    except (TypeError, ValueError, RuntimeError) as error:  # ragged lists; tensors on a GPU or in a graph
        raise LutbenchError(f"{name} cannot be read as an array: {error}") from error


def _refuse_shape(pixels: np.ndarray, name: str, wanted: str) -> None:
    if pixels.ndim == 0:
        raise LutbenchError(f"{name} must be an array of shape {wanted}, not {type(pixels.item()).__name__}")
    hint = ": move the channels to the last axis" if pixels.shape[-1] != 3 and 3 in pixels.shape[:-2] else ""
    raise LutbenchError(f"{name} must have the shape {wanted}, not {pixels.shape}{hint}")


def _checked_values(pixels: np.ndarray, name: str) -> np.ndarray:
    if not pixels.size:
        raise LutbenchError(f"{name} is empty: its shape is {pixels.shape}")
    if pixels.shape[-3] * pixels.shape[-2] > MAX_SIDE**2:
        raise LutbenchError(f"{name} is {TOO_LARGE}")
    if pixels.dtype.kind == "f":
        low, high = pixels.min(), pixels.max()
        if not np.isfinite([low, high]).all():
            raise LutbenchError(f"{name} holds NaN or infinity")
        if low < _LOWEST or high > _HIGHEST:
            raise LutbenchError(f"{name} runs from {low:g} to {high:g}, but floats run from 0 to 1: scale or clip it")
    elif pixels.dtype.name not in ("uint8", "uint16"):
        raise LutbenchError(
            f"{name} holds {pixels.dtype}, which does not say what white is: "
            "give uint8 (0 to 255), uint16 (0 to 65535) or floats (0 to 1), as with .astype(np.uint8)"
        )
    return pixels.astype(pixels.dtype.name, copy=False)  # in native byte order
