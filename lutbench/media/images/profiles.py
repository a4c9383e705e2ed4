"""ICC profiles: converting through them, and making one for colours that a file marks in another way."""

import functools
import io
import struct
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageCms

from lutbench.colour import hdr, srgb
from lutbench.colour.codes import to_dtype, to_unit
from lutbench.colour.lookup import ColourMap
from lutbench.colour.stages import Stage

_D50 = (0.9642, 1.0, 0.8249)  # the white of every profile's XYZ
_BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])
_GAMUT_NAMES = {hdr.BT709: "BT.709", hdr.BT2020: "BT.2020", hdr.DISPLAY_P3: "Display P3"}
# LittleCMS is reached through 8-bit pixels, so a table's points lie on whole codes.
_EVEN_CODES = np.arange(0, 256, 5, dtype=np.uint8)
_DARK_CODES = np.unique(to_dtype(np.linspace(0, 1, 65) ** 2.2, np.uint8))


def through_profile(image: Image.Image, icc: bytes) -> np.ndarray:
    """An 8-bit grey, RGB or CMYK image as sRGB. Like viewers, this ignores a profile that it cannot use."""
    try:
        shown = ImageCms.profileToProfile(image, io.BytesIO(icc), ImageCms.createProfile("sRGB"), outputMode="RGB")
    except ImageCms.PyCMSError:
        shown = image.convert("RGB")
    return np.array(shown)


def grey_in_srgb(grey: np.ndarray, icc: bytes) -> np.ndarray:
    """uint8 or uint16 codes through a grey profile."""
    shown = through_profile(Image.fromarray(np.arange(256, dtype=np.uint8)[None]), icc)[0, :, 1]
    codes = np.linspace(0, 255, np.iinfo(grey.dtype).max + 1)
    return to_dtype(np.interp(codes, np.arange(256), shown) / 255, grey.dtype)[grey]


@functools.lru_cache(maxsize=8)
def profile_lookup(icc: bytes) -> ColourMap | None:
    """From an RGB profile's codes to sRGB, or None if they are sRGB already."""
    steep = through_profile(Image.new("RGB", (1, 1), (5, 5, 5)), icc).max() > 20  # as linear light is, near black
    codes = _DARK_CODES if steep else _EVEN_CODES
    points = np.stack(np.meshgrid(codes, codes, codes, indexing="ij")[::-1], axis=-1)
    mapped = through_profile(Image.fromarray(points.reshape(len(codes), -1, 3)), icc).reshape(points.shape)
    if np.abs(mapped.astype(np.int16) - points).max() <= 1:
        return None
    places = np.interp(np.arange(256), codes, np.linspace(0, 1, len(codes))).astype(np.float32)
    shaper = [Stage(np.repeat(places[:, None], 3, axis=1))] if steep else []
    return ColourMap((*shaper, Stage(to_unit(mapped))), "tetrahedral")


@functools.cache
def adobe_rgb() -> bytes:
    primaries = hdr.xyz_of([0.3127, 0.3290, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06])
    return make_profile("Compatible with Adobe RGB (1998)", primaries, 563 / 256)


@functools.cache
def gamut_profile(primaries: int, gamma: float | None = None) -> bytes:
    """For primaries numbered as in H.273. Those that are not wide count as BT.709's."""
    primaries = primaries if primaries in _GAMUT_NAMES else hdr.BT709
    return make_profile(_GAMUT_NAMES[primaries] + " linear" * (gamma == 1), hdr.rgb_to_xyz(primaries), gamma)


def make_profile(name: str, to_xyz: np.ndarray, gamma: float | None) -> bytes:
    """A version 2 display profile (ICC.1:2001-04) of a matrix and a power, or sRGB's curve if `gamma` is None."""

    def fixed(values: Sequence[float]) -> bytes:
        return struct.pack(">3i", *(round(value * 65536) for value in values))

    gains = (_BRADFORD @ _D50) / (_BRADFORD @ to_xyz.sum(axis=1))
    colourants = np.linalg.solve(_BRADFORD, gains[:, None] * _BRADFORD @ to_xyz).T
    curve = np.round([256 * gamma] if gamma else 65535 * srgb.to_linear(np.linspace(0, 1, 1024))).astype(">u2")
    tags = {
        b"desc": struct.pack(">4s4xI", b"desc", len(name) + 1) + name.encode() + bytes(79),
        b"cprt": b"text\0\0\0\0No copyright\0",
        b"wtpt": b"XYZ \0\0\0\0" + fixed(_D50),
    }
    for channel, colourant in zip((b"r", b"g", b"b"), colourants, strict=True):
        tags[channel + b"XYZ"] = b"XYZ \0\0\0\0" + fixed(colourant)
        tags[channel + b"TRC"] = struct.pack(">4s4xI", b"curv", len(curve)) + curve.tobytes()
    table, body, start = struct.pack(">I", len(tags)), b"", 132 + 12 * len(tags)
    for signature, content in tags.items():
        table += struct.pack(">4sII", signature, start + len(body), len(content))
        body += content + bytes(-len(content) % 4)
    size, version, date = start + len(body), 0x02100000, (2000, 1, 1, 0, 0, 0)
    header = struct.pack(">I4xI12s6H4s28x12s48x", size, version, b"mntrRGB XYZ ", *date, b"acsp", fixed(_D50))
    return header + table + body
