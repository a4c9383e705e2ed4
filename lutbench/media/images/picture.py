"""A still image with everything that has to survive a change of its colours."""

import functools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lutbench.colour import hdr, srgb
from lutbench.colour.codes import lattice
from lutbench.colour.lookup import ColourMap
from lutbench.colour.stages import Stage
from lutbench.colour.to_rec709 import rec709_lookup
from lutbench.media.images.profiles import gamut_profile, grey_in_srgb, profile_lookup

MAX_SIDE = 16384
TOO_LARGE = f"larger than the limit of {MAX_SIDE}x{MAX_SIDE} pixels"
WIDE_GAMUTS = (hdr.DISPLAY_P3, hdr.BT2020)
_LINEAR = 8  # among H.273's transfer characteristics


@dataclass(frozen=True, eq=False)
class Picture:
    rgb: np.ndarray  # (H, W, 3) uint8 or uint16, upright
    alpha: np.ndarray | None = None  # (H, W), of the same type
    icc: bytes | None = None  # an RGB profile
    exif: bytes | None = None
    dpi: tuple[float, float] | None = None
    primaries: int = hdr.BT709  # these two are H.273 codes (CICP), which some formats use in place of a profile
    transfer: int = hdr.SRGB
    grey: bool = False  # it was stored as one channel
    left_out: tuple[str, ...] = ()  # what else its file holds, such as "an HDR gain map"

    @classmethod
    def from_pixels(cls, pixels: np.ndarray, icc: bytes | None = None, **metadata: Any) -> "Picture":
        """From (H, W) or (H, W, C): grey or RGB, with or without alpha. Grey becomes sRGB through its profile."""
        pixels = np.atleast_3d(pixels)
        grey, space = pixels.shape[2] < 3, icc and icc[16:20]
        colours = pixels[..., : 1 if grey else 3]
        if icc and space == b"GRAY":
            colours = grey_in_srgb(colours, icc)
        rgb = np.repeat(colours, 3, axis=2) if grey else np.ascontiguousarray(colours)
        alpha = None if pixels.shape[2] % 2 else pixels[..., -1].copy()
        return cls(rgb, alpha, icc if space == b"RGB " else None, grey=grey, **metadata)

    def pixels(self, allow_grey: bool = True) -> np.ndarray:
        """(H, W) or (H, W, C) with any alpha last. A picture that was grey, and still is, has one colour channel."""
        colours = self.rgb
        if allow_grey and self.grey and self.icc is None and _is_grey(colours):
            colours = colours[..., 1]
        return np.ascontiguousarray(colours) if self.alpha is None else np.dstack([colours, self.alpha])

    def marked(self, primaries: int, transfer: int) -> "Picture":
        """With the H.273 codes that its file gives."""
        if self.icc and transfer not in hdr.HDR_NAMES:
            return self
        if transfer == _LINEAR:
            return replace(self, icc=gamut_profile(primaries, 1.0))
        return replace(self, primaries=primaries, transfer=transfer)

    @property
    def is_hdr(self) -> bool:
        return self.transfer in hdr.HDR_NAMES

    def in_srgb(self) -> "Picture":
        """The picture as an sRGB screen shows it; itself if it is sRGB already."""
        if self.is_hdr:
            lookup = rec709_lookup(self.transfer, self.primaries)
        else:
            lookup = profile_lookup(self.icc) if self.icc else _gamut_lookup(self.primaries)
        if lookup is None:
            return self
        return replace(self, rgb=lookup.apply(self.rgb), icc=None, primaries=hdr.BT709, transfer=hdr.SRGB)


def check_size(width: int, height: int) -> None:
    if width * height > MAX_SIDE**2:
        raise ValueError(f"it is {TOO_LARGE}")


def _is_grey(rgb: np.ndarray) -> bool:
    """Channels that went through the same sums may still round one code apart."""
    red, green, blue = np.moveaxis(rgb, -1, 0)
    return all((np.maximum(other, green) - np.minimum(other, green)).max() <= 1 for other in (red, blue))


@functools.cache
def _gamut_lookup(primaries: int) -> ColourMap | None:
    if primaries not in WIDE_GAMUTS:
        return None
    linear = np.clip(hdr.to_bt709(srgb.to_linear(lattice(65)), primaries), 0, 1)
    return ColourMap((Stage(srgb.to_signal(linear).astype(np.float32)),), "tetrahedral")
