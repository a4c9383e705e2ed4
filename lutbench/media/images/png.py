"""What Pillow leaves out of PNG: 16-bit colour, and the chunks that say what the values mean."""

import io
import struct
import zlib
from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image, PngImagePlugin

from lutbench.colour import hdr
from lutbench.colour.codes import to_dtype, to_unit
from lutbench.media.images.picture import WIDE_GAMUTS, Picture
from lutbench.media.images.profiles import make_profile

_BIT_DEPTH_AT, _HEADER_END = 24, 33  # in the signature and IHDR, with which every PNG starts


def deep_pixels(content: bytes) -> np.ndarray | None:
    """The pixels of a PNG that has 16 bits."""
    if content[_BIT_DEPTH_AT] != 16:
        return None
    import imagecodecs

    return imagecodecs.png_decode(content)


def with_colour_chunks(picture: Picture, content: bytes, info: dict[str, Any]) -> Picture:
    """In the standard's order: cICP, then a profile, then sRGB, then gAMA with cHRM."""
    if cicp := _early_chunk(content, b"cICP"):
        primaries, transfer, _, full_range = cicp
        if not full_range:
            step = 2 ** (8 * picture.rgb.itemsize - 8) / np.iinfo(picture.rgb.dtype).max
            expanded = (to_unit(picture.rgb) - 16 * step) / (219 * step)
            picture = replace(picture, rgb=to_dtype(expanded, picture.rgb.dtype))
        return replace(picture, icc=None).marked(primaries, transfer)
    if "icc_profile" in info or "srgb" in info or not 0.1 < info.get("gamma", 0) < 10:
        return picture
    usual, xy = hdr.rgb_to_xyz(hdr.BT709), info.get("chromaticity", ())
    to_xyz = hdr.xyz_of(xy) if len(xy) == 8 and all(0 < value < 1 for value in xy) else usual
    # Converters write these chunks on ordinary pictures and video frames, with a gamma from 1.96 to 2.4.
    if 1.9 < 1 / info["gamma"] < 2.45 and np.allclose(to_xyz, usual, atol=0.03):
        return picture
    return replace(picture, icc=make_profile("PNG gamma and primaries", to_xyz, 1 / info["gamma"]))


def _early_chunk(content: bytes, name: bytes) -> bytes | None:
    """A chunk that comes before the pixels."""
    at = _HEADER_END
    while (kind := content[at + 4 : at + 8]) not in (b"IDAT", b""):
        end = at + 8 + int.from_bytes(content[at : at + 4])
        if kind == name:
            return content[at + 8 : end]
        at = end + 4
    return None


def encode_png(picture: Picture) -> bytes:
    pixels = picture.pixels()
    if pixels.dtype == np.uint16:
        import imagecodecs

        encoded = bytes(imagecodecs.png_encode(pixels, 1, strategy=zlib.Z_RLE, filter=imagecodecs.PNG.FILTER.SUB))
    else:
        Image.fromarray(pixels).save(plain := io.BytesIO(), "PNG", compress_level=1)
        encoded = plain.getvalue()
    chunks = io.BytesIO()
    if picture.is_hdr or picture.primaries in WIDE_GAMUTS:
        transfer = picture.transfer if picture.is_hdr else hdr.SRGB
        PngImagePlugin.putchunk(chunks, b"cICP", bytes([picture.primaries, transfer, 0, 1]))
    if picture.icc:
        PngImagePlugin.putchunk(chunks, b"iCCP", b"ICC Profile\0\0", zlib.compress(picture.icc))
    if picture.exif:
        PngImagePlugin.putchunk(chunks, b"eXIf", picture.exif.removeprefix(b"Exif\0\0"))
    if picture.dpi:
        per_metre = (min(round(dots / 0.0254), 2**31 - 1) for dots in picture.dpi)
        PngImagePlugin.putchunk(chunks, b"pHYs", struct.pack(">IIB", *per_metre, 1))
    return b"".join([encoded[:_HEADER_END], chunks.getvalue(), memoryview(encoded)[_HEADER_END:]])
