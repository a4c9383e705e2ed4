"""Reading and writing still images."""

import io
import logging
import warnings
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, PngImagePlugin

from lutbench.colour import hdr
from lutbench.colour.codes import to_dtype, to_unit
from lutbench.errors import LutbenchError, unknown
from lutbench.files import StrPath, atomic_output
from lutbench.media.images.picture import MAX_SIDE, Picture, through_profile
from lutbench.media.orientation import Orientation
from lutbench.media.paths import IMAGE_FORMATS, existing_file

log = logging.getLogger(__name__)

# Pillow's own limit would turn away the photos of 200-megapixel phones.
Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS and max(Image.MAX_IMAGE_PIXELS, MAX_SIDE**2)

_TOO_LARGE = f"larger than the limit of {MAX_SIDE}x{MAX_SIDE} pixels"
_PILLOW_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "AVIF")
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
_SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    "PNG": {"compress_level": 1},
    "JPEG": {"quality": 95, "subsampling": 0},
    "WEBP": {"lossless": True, "exact": True, "quality": 20, "method": 1},
    "TIFF": {"compression": "tiff_adobe_deflate"},
    "AVIF": {"quality": 90, "subsampling": "4:4:4"},
}
# A TIFF keeps its pixel layout among its EXIF tags, and that must not reach another file.
_DESCRIPTIVE_TAGS = ("ImageDescription", "Make", "Model", "Software", "DateTime", "Artist", "Copyright")
_STALE_TAGS = (ExifTags.IFD.Interop, ExifTags.Base.ExifImageWidth, ExifTags.Base.ExifImageHeight)


def read_rgb(path: StrPath) -> np.ndarray:
    """An image as upright sRGB: (H, W, 3) uint8, or uint16 if the file has more than 8 bits."""
    return read_picture(path).in_srgb().rgb


def write_rgb(path: StrPath, array: np.ndarray) -> None:
    """Write (H, W, 3) uint8, uint16 or unit-range floats in the format that the suffix names."""
    write_picture(path, Picture(to_dtype(array, np.uint8) if array.dtype.kind == "f" else array))


def read_picture(path: StrPath) -> Picture:
    """An image with its own RGB code values and profile. Grey and CMYK become sRGB."""
    path = existing_file(path)
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            header = file.read(32)
            if header[4:8] == b"ftyp" and header[8:12] in _HEIF_BRANDS:
                return _read_heif(path)
            with Image.open(file, formats=_PILLOW_FORMATS) as image:
                return _read_opened(image, path, header)
        except Image.DecompressionBombError:
            raise LutbenchError(f"{path}: {_TOO_LARGE}") from None
        except Image.UnidentifiedImageError:
            raise LutbenchError(f"{path}: not an 8- or 16-bit image in a format that lutbench reads") from None
        except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
            raise LutbenchError(f"{path}: cannot read the image: {str(error).strip()}") from error


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_SIDE**2:
        raise Image.DecompressionBombError


def _read_opened(image: Any, path: Path, header: bytes) -> Picture:
    _check_size(*image.size)
    if image.mode in ("F", "I"):
        raise ValueError("its samples are signed or 32 bits wide; save it with 8 or 16 bits")
    if image.format != "MPO" and getattr(image, "n_frames", 1) > 1:
        if image.format != "TIFF":
            raise ValueError("it is an animation; convert it to a video or a folder of frames")
        log.info("%s has %d pages: using the first", path, image.n_frames)
    if image.format == "TIFF":
        strips = (image.tag_v2.get(tag, ()) for tag in (ExifTags.Base.StripOffsets, ExifTags.Base.StripByteCounts))
        if max(map(sum, zip(*strips, strict=False)), default=0) > path.stat().st_size:
            raise ValueError("the file is truncated")  # libtiff would print its own complaints
    icc = image.info.get("icc_profile")
    exif = image.getexif()
    kept_exif = _portable_exif(exif)
    # Pillow and OpenCV both turn a TIFF upright as they decode it.
    orientation = Orientation.from_exif(1 if image.format == "TIFF" else exif.get(ExifTags.Base.Orientation))

    bits = header[24] if image.format == "PNG" else np.max(exif.get(ExifTags.Base.BitsPerSample, 8))
    if bits == 16 and image.format in ("PNG", "TIFF") and image.mode != "CMYK":
        pixels = _decode_16_bits(path, image)
    else:
        pixels = np.array(image.convert("RGBA" if image.has_transparency_data else "RGB"))
    if icc and icc[16:20] != b"RGB ":
        if image.mode == "CMYK":
            pixels = through_profile(image, icc)
        elif icc[16:20] == b"GRAY":
            pixels[..., :3] = _grey_in_srgb(pixels[..., :1], icc)
        icc = None
    dpi = image.info.get("dpi")
    dpi = (float(dpi[0]), float(dpi[1])) if dpi and min(dpi) > 1 else None
    return _picture(orientation.upright(pixels), icc=icc, exif=kept_exif, dpi=dpi)


def _decode_16_bits(path: Path, image: Any) -> np.ndarray:
    """RGB or RGBA through OpenCV, because Pillow keeps only 8 bits of colour."""
    import cv2

    if image.format == "PNG":
        image.load()  # names the fault in a damaged file, where OpenCV would only print it
    elif image.tag_v2.get(ExifTags.Base.PlanarConfiguration) == 2 and image.mode.startswith("RGB"):
        import tifffile  # OpenCV scrambles channels that are stored one after another

        stored = np.moveaxis(tifffile.imread(path, key=0), 0, -1)[..., : 3 + image.has_transparency_data]
        return Orientation.from_exif(image.tag_v2.get(ExifTags.Base.Orientation)).upright(stored)
    pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise ValueError("the file is damaged or truncated")
    if pixels.ndim == 2:
        return cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)
    return cv2.cvtColor(pixels, cv2.COLOR_BGRA2RGBA if image.has_transparency_data else cv2.COLOR_BGR2RGB)


def _grey_in_srgb(grey: np.ndarray, icc: bytes) -> np.ndarray:
    shown = through_profile(Image.fromarray(np.arange(256, dtype=np.uint8)[None]), icc)[0, :, 1]
    codes = np.linspace(0, 255, np.iinfo(grey.dtype).max + 1)
    return to_dtype(np.interp(codes, np.arange(256), shown) / 255, grey.dtype)[grey]


def _read_heif(path: Path) -> Picture:
    import pillow_heif

    image = pillow_heif.open_heif(path, convert_hdr_to_8bit=False)  # libheif turns it upright
    _check_size(*image.size)
    pixels = np.array(image)
    if pixels.ndim == 2 or pixels.shape[2] == 2:
        pixels = np.atleast_3d(pixels)
        pixels = np.dstack([pixels[..., 0], pixels[..., 0], pixels])
    exif = Image.Exif()
    exif.load(image.info.get("exif") or b"")
    picture = _picture(pixels, icc=image.info.get("icc_profile"), exif=_portable_exif(exif))
    if tags := image.info.get("nclx_profile"):
        return replace(picture, primaries=tags["color_primaries"], transfer=tags["transfer_characteristics"])
    return picture


def _picture(pixels: np.ndarray, **metadata: Any) -> Picture:
    alpha = pixels[..., 3].copy() if pixels.shape[2] == 4 else None
    return Picture(np.ascontiguousarray(pixels[..., :3]), alpha, **metadata)


def _portable_exif(exif: Image.Exif) -> bytes | None:
    """The tags that stay true of the output: no orientation, layout or thumbnail."""
    kept = Image.Exif()
    kept.update({tag: exif[tag] for name in _DESCRIPTIVE_TAGS if (tag := ExifTags.Base[name]) in exif})
    try:
        for directory in (ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo):
            if tags := dict(exif.get_ifd(directory)):
                kept[directory] = {tag: value for tag, value in tags.items() if tag not in _STALE_TAGS}
        return kept.tobytes() if kept else None
    except Exception:  # Pillow raises many types on malformed tags, which should not cost the picture.
        return None


def image_format(path: Path) -> str:
    if path.suffix.lower() not in IMAGE_FORMATS:
        raise LutbenchError(f"{path}: {unknown('image type', path.suffix, IMAGE_FORMATS)}")
    return IMAGE_FORMATS[path.suffix.lower()]


def write_picture(path: StrPath, picture: Picture) -> None:
    """Write atomically, keeping as much of the depth, alpha and metadata as the format holds."""
    path = Path(path)
    kind = image_format(path)
    if kind == "BMP" or (kind != "HEIF" and (picture.icc is None or picture.transfer in hdr.HDR_NAMES)):
        picture = picture.in_srgb()  # this format could not say what the code values mean
    pixels = picture.rgb
    if picture.alpha is not None and kind not in ("JPEG", "BMP"):
        pixels = np.dstack([pixels, picture.alpha])
    elif picture.alpha is not None and (opacity := to_unit(picture.alpha)[..., None]).min() < 1:
        log.warning("%s: %s has no transparency, so the picture is laid over white", path, kind)
        pixels = to_dtype(to_unit(pixels) * opacity + (1 - opacity), np.uint8)
    metadata = {"icc_profile": picture.icc, "exif": picture.exif, "dpi": picture.dpi}
    metadata = {key: value for key, value in metadata.items() if value}

    with atomic_output(path) as partial:
        try:
            if kind == "HEIF":
                _write_heif(partial, pixels, picture, metadata)
            elif pixels.dtype == np.uint16 and kind == "PNG":
                _write_png_16(partial, pixels, picture)
            elif pixels.dtype == np.uint16 and kind == "TIFF":
                _write_tiff_16(partial, pixels, picture)
            else:
                # libtiff, which does the compressing, cannot write EXIF directories.
                options = {} if kind == "TIFF" and picture.exif else _SAVE_OPTIONS.get(kind, {})
                Image.fromarray(to_dtype(pixels, np.uint8)).save(partial, kind, **options, **metadata)
        except (ValueError, RuntimeError) as error:
            raise LutbenchError(f"{path}: cannot write the image: {error}") from error


def _write_heif(path: Path, pixels: np.ndarray, picture: Picture, metadata: dict[str, Any]) -> None:
    import pillow_heif

    mode = "RGBA"[: pixels.shape[2]] + (";16" if pixels.dtype == np.uint16 else "")
    image = pillow_heif.from_bytes(mode, pixels.shape[1::-1], pixels.tobytes())
    image.info.update(metadata)
    tags = {"color_primaries": picture.primaries, "transfer_characteristics": picture.transfer}
    image.save(path, quality=90, matrix_coefficients=6, full_range_flag=1, **({} if picture.icc else tags))


def _write_png_16(path: Path, pixels: np.ndarray, picture: Picture) -> None:
    import cv2

    order = cv2.COLOR_RGBA2BGRA if pixels.shape[2] == 4 else cv2.COLOR_RGB2BGR
    encoded = cv2.imencode(".png", cv2.cvtColor(pixels, order))[1].data
    chunks = io.BytesIO()
    if picture.icc:
        PngImagePlugin.putchunk(chunks, b"iCCP", b"ICC Profile\0\0", zlib.compress(picture.icc))
    if picture.exif:
        PngImagePlugin.putchunk(chunks, b"eXIf", picture.exif.removeprefix(b"Exif\0\0"))
    header_end = 33  # the signature and IHDR
    path.write_bytes(b"".join([encoded[:header_end], chunks.getvalue(), encoded[header_end:]]))


def _write_tiff_16(path: Path, pixels: np.ndarray, picture: Picture) -> None:
    import tifffile

    tifffile.imwrite(
        path,
        pixels,
        photometric="rgb",
        extrasamples=["unassalpha"] * (pixels.shape[2] - 3),
        compression="zlib",
        compressionargs={"level": 1},
        predictor=True,
        iccprofile=picture.icc,
        resolution=picture.dpi,
        metadata=None,
    )
