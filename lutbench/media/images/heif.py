"""HEIC and AVIF, which share a container. libheif reads that for both, but comes with no AV1 decoder."""

import io
from dataclasses import replace

import numpy as np
import pillow_heif
from PIL import Image
from PIL.ExifTags import Base

from lutbench.colour.codes import to_dtype, to_unit
from lutbench.media.images.exif import parse_exif, portable_exif
from lutbench.media.images.picture import Picture, check_size
from lutbench.media.orientation import Orientation

_QUALITY = 90
_BT601 = 6  # the matrix


def read_heif(content: bytes) -> Picture:
    brands = content[8 : int.from_bytes(content[:4])]
    if b"avis" in brands:
        with Image.open(io.BytesIO(content), formats=["AVIF"]) as sequence:
            if getattr(sequence, "is_animated", False):
                raise ValueError("it is an animation; convert it to a video or a folder of frames")
    file = pillow_heif.open_heif(io.BytesIO(content), convert_hdr_to_8bit=False)
    check_size(*file.size)
    info = file.info
    if b"avif" in brands or b"avis" in brands:
        pixels = _decode_av1(content, info["bit_depth"])
    else:
        pixels = np.array(file)  # libheif turns it upright
        if file.premultiplied_alpha:
            opacity = to_unit(np.maximum(pixels[..., -1:], 1))
            pixels[..., :-1] = to_dtype(to_unit(pixels[..., :-1]) / opacity, pixels.dtype)
    extras = {
        "more pictures": len(file) > 1,
        "an HDR gain map": b"tmap" in brands or any("gainmap" in kind for kind in info.get("aux", ())),
        "a depth map": info.get("depth_images"),
    }
    picture = Picture.from_pixels(
        pixels,
        info.get("icc_profile"),
        exif=portable_exif(parse_exif(info.get("exif"))),
        left_out=tuple(name for name, present in extras.items() if present),
    )
    picture = replace(picture, grey=file.mode.startswith(("L", "I")))  # older Pillow decodes a grey AVIF as RGB
    tags = info.get("nclx_profile")
    return picture.marked(tags["color_primaries"], tags["transfer_characteristics"]) if tags else picture


def _decode_av1(content: bytes, bits: int) -> np.ndarray:
    with Image.open(io.BytesIO(content), formats=["AVIF"]) as image:
        orientation = Orientation.from_exif(image.getexif().get(Base.Orientation))
        if bits == 8:
            return orientation.upright(np.array(image))
    import imagecodecs  # Pillow would keep 8 bits

    return orientation.upright(to_dtype(imagecodecs.avif_decode(content, 0) / np.float32(2**bits - 1), np.uint16))


def encode_heic(picture: Picture) -> bytes:
    pixels = picture.pixels(allow_grey=picture.alpha is None)
    mode = ("L" if pixels.ndim == 2 else "RGBA"[: pixels.shape[2]]) + (";16" if pixels.dtype == np.uint16 else "")
    image = pillow_heif.from_bytes(mode, pixels.shape[1::-1], pixels.tobytes())
    image.info.update({key: value for key, value in (("icc_profile", picture.icc), ("exif", picture.exif)) if value})
    tags = {"color_primaries": picture.primaries, "transfer_characteristics": picture.transfer}
    tags = tags if picture.is_hdr or not picture.icc else {}
    image.save(encoded := io.BytesIO(), quality=_QUALITY, matrix_coefficients=_BT601, full_range_flag=1, **tags)
    return encoded.getvalue()


def encode_avif(picture: Picture) -> bytes:
    """Pillow writes profiles and EXIF, in 8 bits. imagecodecs writes 10 bits and H.273 codes, and nothing else."""
    pixels = picture.pixels(allow_grey=picture.alpha is None)
    if picture.is_hdr or (pixels.dtype == np.uint16 and not picture.icc and not picture.exif):
        import imagecodecs

        codes = (to_unit(pixels) * 1023 + 0.5).astype(np.uint16)
        tags = {"primaries": picture.primaries, "transfer": picture.transfer, "matrix": _BT601}
        return bytes(imagecodecs.avif_encode(codes, _QUALITY, speed=6, bitspersample=10, **tags))  # type: ignore[arg-type]
    Image.fromarray(to_dtype(pixels, np.uint8)).save(
        encoded := io.BytesIO(),
        "AVIF",
        quality=_QUALITY,
        subsampling="4:0:0" if pixels.ndim == 2 else "4:4:4",
        icc_profile=picture.icc,
        exif=picture.exif,
    )
    return encoded.getvalue()
