"""A still image with everything that has to survive a change of its colours."""

import functools
import io
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image, ImageCms

from lutbench.colour import hdr, srgb
from lutbench.colour.codes import lattice, to_dtype
from lutbench.colour.lookup import ColourMap
from lutbench.colour.stages import Stage

MAX_SIDE = 16384
_PROFILE_POINTS = 52  # LittleCMS is reached through 8-bit pixels, and 255 divides into 51 whole steps


@dataclass(frozen=True, eq=False)
class Picture:
    rgb: np.ndarray  # (H, W, 3) uint8 or uint16, upright
    alpha: np.ndarray | None = None  # (H, W), of the same type
    icc: bytes | None = None  # an RGB profile
    exif: bytes | None = None  # with no orientation
    dpi: tuple[float, float] | None = None
    primaries: int = hdr.BT709  # these two are H.273 codes, which HEIF uses in place of a profile
    transfer: int = 13

    def in_srgb(self) -> "Picture":
        """The picture as an sRGB screen shows it; itself if it is sRGB already."""
        lookup: ColourMap | None
        if self.transfer in hdr.HDR_NAMES:
            lookup = sdr_lookup(self.transfer, self.primaries)
        else:
            lookup = _profile_lookup(self.icc) if self.icc else _gamut_lookup(self.primaries)
        if lookup is None:
            return self
        return replace(self, rgb=lookup.apply(self.rgb), icc=None, primaries=hdr.BT709, transfer=13)


def _lookup_of(colours: np.ndarray) -> ColourMap:
    return ColourMap((Stage(to_dtype(colours, np.float32)),), "tetrahedral")


@functools.cache
def sdr_lookup(transfer: int, primaries: int) -> ColourMap:
    return _lookup_of(hdr.tone_map(lattice(65), transfer, primaries))


@functools.cache
def _gamut_lookup(primaries: int) -> ColourMap | None:
    if primaries not in (hdr.DISPLAY_P3, hdr.BT2020):
        return None
    linear = srgb.to_linear(lattice(65))
    linear = np.clip(hdr.to_bt709(linear, primaries), 0, 1)
    return _lookup_of(srgb.to_signal(linear))


@functools.lru_cache(maxsize=8)
def _profile_lookup(icc: bytes) -> ColourMap | None:
    points = to_dtype(lattice(_PROFILE_POINTS), np.uint8)
    mapped = through_profile(Image.fromarray(points.reshape(_PROFILE_POINTS, -1, 3)), icc).reshape(points.shape)
    return None if np.abs(mapped.astype(np.int16) - points).max() <= 1 else _lookup_of(mapped)


def through_profile(image: Image.Image, icc: bytes) -> np.ndarray:
    """An 8-bit grey, RGB or CMYK image as sRGB. Like viewers, this ignores a profile that it cannot use."""
    try:
        shown = ImageCms.profileToProfile(image, io.BytesIO(icc), ImageCms.createProfile("sRGB"), outputMode="RGB")
    except ImageCms.PyCMSError:
        shown = image.convert("RGB")
    return np.array(shown)
