"""From an image file, or an image of Pillow's, to a `Picture`."""

import logging
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from PIL.ExifTags import Base

from lutbench.errors import LutbenchError
from lutbench.files import StrPath
from lutbench.media.images import png
from lutbench.media.images.exif import marks_adobe_rgb, portable_exif
from lutbench.media.images.picture import MAX_SIDE, TOO_LARGE, Picture, check_size
from lutbench.media.images.profiles import adobe_rgb, through_profile
from lutbench.media.orientation import Orientation
from lutbench.media.paths import existing_file

# Pillow's own limit would turn away the photos of 200-megapixel phones.
Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS and max(Image.MAX_IMAGE_PIXELS, MAX_SIDE**2)
for _library in ("tifffile", "imagecodecs"):  # or Python prints their remarks on a file beside our own message
    logging.getLogger(_library).addHandler(logging.NullHandler())

_PILLOW_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP")
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1", b"avif", b"avis")
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_XMP_MARKS = {
    "an HDR gain map": (b"hdr-gain-map", b"HDRGainMap", b"GainMap"),
    "a motion photo's video": (b"MotionPhoto", b"MicroVideo"),
}


def read_picture(path: StrPath) -> Picture:
    """An image, upright, with its own RGB code values and what they mean. Grey and CMYK become sRGB."""
    path = existing_file(path)
    try:
        with warnings.catch_warnings(action="ignore"):
            return _decode(path)
    except Image.DecompressionBombError:
        raise LutbenchError(f"{path}: {TOO_LARGE}") from None
    except Image.UnidentifiedImageError:
        raise LutbenchError(f"{path}: not an 8- or 16-bit image in a format that lutbench reads") from None
    except Exception as error:  # Each of the decoders has its own types for a damaged file.
        reason = getattr(error, "strerror", None) or str(error).strip() or type(error).__name__
        raise LutbenchError(f"{path}: cannot read the image: {reason}") from error


def _decode(path: Path) -> Picture:
    with path.open("rb") as file:
        header = file.read(12)
    if header[4:8] == b"ftyp" and header[8:12] in _HEIF_BRANDS:
        from lutbench.media.images.heif import read_heif

        return read_heif(path.read_bytes())
    if header.startswith(_TIFF_SIGNATURES):
        from lutbench.media.images.tiff import read_tiff

        if picture := read_tiff(path):
            return picture
    image: Any
    with path.open("rb") as file, Image.open(file, formats=_PILLOW_FORMATS) as image:
        check_size(*image.size)
        if image.format in ("PNG", "WEBP") and image.n_frames > 1:
            raise ValueError("it is an animation; convert it to a video or a folder of frames")
        exif = image.getexif()
        kept: dict[str, Any] = {"exif": portable_exif(exif), "left_out": _left_out(image, path)}
        # Pillow turns a TIFF upright as it decodes it.
        orientation = Orientation.from_exif(1 if image.format == "TIFF" else exif.get(Base.Orientation))
        if image.format != "PNG":
            return replace(from_pillow(image, orientation), **kept)
        content = path.read_bytes()
        picture = replace(from_pillow(image, orientation, png.deep_pixels(content)), **kept)
        return png.with_colour_chunks(picture, content, image.info)


def from_pillow(image: Image.Image, orientation: Orientation, pixels: np.ndarray | None = None) -> Picture:
    """The image's colours, or `pixels` in their place, with its profile and resolution."""
    icc = image.info.get("icc_profile") or (adobe_rgb() if marks_adobe_rgb(image.getexif()) else None)
    if pixels is None:
        if image.mode in ("F", "I"):
            raise ValueError("its samples are floats, signed or 32 bits wide; it needs 8 or 16 bits")
        if image.mode == "CMYK" and icc and icc[16:20] == b"CMYK":
            pixels = through_profile(image, icc)
        elif image.mode.startswith("I;16"):
            pixels = np.asarray(image).astype(np.uint16)
        else:
            mode = ("L" if image.mode in ("1", "L", "LA", "La") else "RGB") + "A" * image.has_transparency_data
            pixels = np.array(image if image.mode == mode else image.convert(mode))
    dpi = image.info.get("dpi")
    dpi = (float(dpi[0]), float(dpi[1])) if dpi and min(dpi) > 1 else None
    return Picture.from_pixels(orientation.upright(pixels), icc, dpi=dpi)


def _left_out(image: Any, path: Path) -> tuple[str, ...]:
    if image.format == "TIFF":
        return ("more pages",) if image.is_animated else ()
    if image.format not in ("JPEG", "MPO"):
        return ()
    xmp = b"".join(segment for name, segment in image.applist if name == "APP1" and segment.startswith(b"http"))
    found = [name for name, marks in _XMP_MARKS.items() if any(mark in xmp for mark in marks)]
    others = image.mpinfo[0xB002][1:] if image.format == "MPO" else []  # the index of a multi-picture file
    if not found and any("Thumbnail" not in entry["Attribute"]["MPType"] for entry in others):
        found.append("an HDR gain map" if b"HDRGainMap" in path.read_bytes() else "more pictures")
    return tuple(found)
