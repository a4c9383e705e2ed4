"""From a `Picture` to an image file."""

import io
import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from lutbench.colour import hdr
from lutbench.colour.codes import to_dtype, to_unit
from lutbench.errors import LutbenchError, unknown
from lutbench.files import StrPath, write_file
from lutbench.media.images.picture import WIDE_GAMUTS, Picture
from lutbench.media.images.png import encode_png
from lutbench.media.images.profiles import gamut_profile
from lutbench.media.paths import IMAGE_FORMATS

log = logging.getLogger(__name__)

_HOLD_HDR = ("PNG", "HEIF", "AVIF")
_PILLOW_OPTIONS: dict[str, dict[str, Any]] = {
    "JPEG": {"quality": 95, "subsampling": 0},
    "WEBP": {"lossless": True, "exact": True, "quality": 20, "method": 1},
    "BMP": {},
}


def image_format(path: Path) -> str:
    if path.suffix.lower() not in IMAGE_FORMATS:
        raise LutbenchError(f"{path}: {unknown('image type', path.suffix, IMAGE_FORMATS)}")
    return IMAGE_FORMATS[path.suffix.lower()]


def write_picture(path: StrPath, picture: Picture) -> None:
    """Write atomically, keeping as much of the depth, alpha, colour marks and metadata as the format holds."""
    path = Path(path)
    kind = image_format(path)
    if picture.left_out:
        log.warning("%s has the main picture only: the original also holds %s", path, " and ".join(picture.left_out))
    if picture.is_hdr and kind not in _HOLD_HDR:
        log.info("%s: %s cannot hold HDR (%s), so it is tone-mapped", path, kind, hdr.HDR_NAMES[picture.transfer])
        picture = picture.in_srgb()
    elif kind == "BMP":
        picture = picture.in_srgb()
    elif picture.primaries in WIDE_GAMUTS and kind != "HEIF" and not picture.is_hdr and not picture.icc:
        picture = replace(picture, icc=gamut_profile(picture.primaries))  # which far more programs read than CICP
    if picture.alpha is not None and kind in ("JPEG", "BMP"):
        if picture.alpha.min() < np.iinfo(picture.alpha.dtype).max:
            log.warning("%s: %s has no transparency, so the picture is laid over white", path, kind)
        picture = over_white(picture)
    try:
        # In memory, because Pillow does not notice when a full disk cuts its own writing short.
        content = _encode(picture, kind)
    except (OSError, ValueError, RuntimeError) as error:
        raise LutbenchError(f"{path}: cannot write the image: {error}") from error
    write_file(path, content)


def over_white(picture: Picture) -> Picture:
    if picture.alpha is None:
        return picture
    opacity = to_unit(picture.alpha)[..., None]
    return replace(picture, rgb=to_dtype(to_unit(picture.rgb) * opacity + (1 - opacity), picture.rgb.dtype), alpha=None)


def _encode(picture: Picture, kind: str) -> bytes:
    if kind == "PNG":
        return encode_png(picture)
    if kind == "TIFF":
        from lutbench.media.images.tiff import encode_tiff

        return encode_tiff(picture)
    if kind in ("HEIF", "AVIF"):
        from lutbench.media.images.heif import encode_avif, encode_heic

        return encode_heic(picture) if kind == "HEIF" else encode_avif(picture)
    image = Image.fromarray(to_dtype(picture.pixels(), np.uint8))
    image.save(encoded := io.BytesIO(), kind, **_PILLOW_OPTIONS[kind], **pillow_info(picture))
    return encoded.getvalue()


def pillow_info(picture: Picture) -> dict[str, Any]:
    info = {"icc_profile": picture.icc, "exif": picture.exif, "dpi": picture.dpi}
    return {key: value for key, value in info.items() if value}
