"""The tables that take HDR and wide-gamut video to Rec. 709, and back."""

import functools
from collections.abc import Callable

import numpy as np

from lutbench.colour import hdr
from lutbench.colour.codes import lattice
from lutbench.colour.lookup import ColourMap
from lutbench.colour.stages import Stage

_GAMMA = 2.4  # of an SDR display (BT.1886)


def needs_conversion(transfer: int, primaries: int) -> bool:
    """Whether video with these H.273 codes looks wrong when it is shown as Rec. 709."""
    return transfer in hdr.HDR_NAMES or primaries in (hdr.BT2020, hdr.DISPLAY_P3)


@functools.cache
def rec709_lookup(transfer: int, primaries: int) -> ColourMap | None:
    """From video with these H.273 codes to Rec. 709, or None if it needs no conversion."""
    if transfer in hdr.HDR_NAMES:
        return _lookup(hdr.tone_map(lattice(65), transfer, primaries))
    return _gamut_lookup(hdr.to_bt709, primaries) if needs_conversion(transfer, primaries) else None


@functools.cache
def from_rec709_lookup(transfer: int, primaries: int) -> ColourMap | None:
    """The inverse of `rec709_lookup`."""
    if transfer in hdr.HDR_NAMES:
        return _lookup(hdr.from_sdr(lattice(65), transfer, primaries))
    return _gamut_lookup(hdr.from_bt709, primaries) if needs_conversion(transfer, primaries) else None


def _gamut_lookup(convert: Callable[[np.ndarray, int], np.ndarray], primaries: int) -> ColourMap:
    return _lookup(np.clip(convert(lattice(65) ** _GAMMA, primaries), 0, 1) ** (1 / _GAMMA))


def _lookup(table: np.ndarray) -> ColourMap:
    return ColourMap((Stage(table.astype(np.float32)),), "tetrahedral")
