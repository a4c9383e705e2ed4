"""Grey and RGB TIFFs. Pillow keeps only 8 bits of colour, and opens only some of the layouts."""

import io
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from PIL import Image
from PIL.ExifTags import Base

from lutbench.colour.codes import to_dtype, to_unit
from lutbench.media.images.exif import TEXT_TAGS, marks_adobe_rgb, parse_exif, portable_exif, portable_tags
from lutbench.media.images.picture import Picture, check_size
from lutbench.media.images.profiles import adobe_rgb
from lutbench.media.orientation import Orientation

_COLOUR_CHANNELS = {tifffile.PHOTOMETRIC.MINISWHITE: 1, tifffile.PHOTOMETRIC.MINISBLACK: 1, tifffile.PHOTOMETRIC.RGB: 3}


def read_tiff(path: Path) -> Picture | None:
    """The first page, or None if it is one for Pillow: palette, CMYK, Lab, YCbCr or fewer than 8 bits."""
    with tifffile.TiffFile(path) as file, path.open("rb") as raw:
        page: Any = file.pages.first
        check_size(page.imagewidth, page.imagelength * page.imagedepth * max(1, page.samplesperpixel // 4))
        bits = np.max(page.bitspersample)
        if page.sampleformat != tifffile.SAMPLEFORMAT.UINT or bits > 16:
            raise ValueError("its samples are floats, signed or 32 bits wide; save it with 8 or 16 bits")
        if max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=False)), default=0) > path.stat().st_size:
            raise ValueError("the file is truncated")
        if page.photometric not in _COLOUR_CHANNELS or bits < 8 or isinstance(page.bitspersample, tuple):
            return None
        exif = Image.Exif()
        exif.bigtiff, exif.endian = file.is_bigtiff, file.byteorder
        exif.load_from_fp(raw, page.offset)
        if page.is_shaped or page.is_imagej or page.is_ome:
            del exif[Base.ImageDescription]  # it describes this file's layout
        per_inch = {tifffile.RESUNIT.INCH: 1, tifffile.RESUNIT.CENTIMETER: 2.54}.get(page.resolutionunit, 0)
        dpi = tuple(per_inch * dots for dots in page.resolution)
        return Picture.from_pixels(
            Orientation.from_exif(exif.get(Base.Orientation)).upright(_pixels(page)),
            page.iccprofile or (adobe_rgb() if marks_adobe_rgb(exif) else None),
            exif=portable_exif(exif),
            dpi=dpi if min(dpi) > 1 else None,
            left_out=("more pages",) if sum(not other.aspage().is_reduced for other in file.pages) > 1 else (),
        )


def _pixels(page: Any) -> np.ndarray:
    """(H, W, C) over the whole range of uint8 or uint16, with black at 0 and any alpha not multiplied in."""
    planes = page.asarray(squeeze=False)[:, 0]  # (separate samples, H, W, interleaved samples)
    samples = np.concatenate(list(planes), axis=2) if len(planes) > 1 else planes[0]
    if page.bitspersample % 8:
        samples = to_dtype(samples / np.float32(2**page.bitspersample - 1), np.uint16)
    count = _COLOUR_CHANNELS[page.photometric]
    colours, alpha = samples[..., :count], samples[..., count : count + 1]
    if page.photometric == tifffile.PHOTOMETRIC.MINISWHITE:
        colours = ~colours
    # Some writers leave their alpha undeclared; a channel that is declared as something else is not one.
    meaning = page.extrasamples[0] if page.extrasamples else tifffile.EXTRASAMPLE.UNASSALPHA
    if not alpha.size or meaning == tifffile.EXTRASAMPLE.UNSPECIFIED:
        return colours
    if meaning == tifffile.EXTRASAMPLE.ASSOCALPHA:
        colours = to_dtype(to_unit(colours) / to_unit(np.maximum(alpha, 1)), colours.dtype)
    return np.dstack([colours, alpha])


def encode_tiff(picture: Picture) -> bytes:
    pixels, tags, encoded = picture.pixels(), portable_tags(parse_exif(picture.exif)), io.BytesIO()
    if pixels.dtype == np.uint8:
        # libtiff, which does the compressing, cannot write EXIF directories.
        options: dict[str, Any] = {"tiffinfo": tags} if tags else {"compression": "tiff_adobe_deflate"}
        options |= {"dpi": picture.dpi} if picture.dpi else {}
        Image.fromarray(pixels).save(encoded, "TIFF", icc_profile=picture.icc, **options)
        return encoded.getvalue()
    text = {tag: tags[tag].encode() for tag in TEXT_TAGS if isinstance(tags.get(tag), str)}
    tifffile.imwrite(
        encoded,
        pixels,
        photometric="rgb" if pixels.ndim == 3 and pixels.shape[2] > 2 else "minisblack",
        extrasamples=None if picture.alpha is None else ["unassalpha"],
        compression="zlib",
        compressionargs={"level": 1},
        predictor=True,
        iccprofile=picture.icc,
        resolution=picture.dpi,
        metadata=None,
        description=text.pop(Base.ImageDescription, None),
        software=text.pop(Base.Software, False),
        extratags=[(int(tag), "s", 0, value, True) for tag, value in text.items()],
    )
    return encoded.getvalue()
