"""The tables that take HDR and wide-gamut video to Rec. 709."""

import functools

import numpy as np

from lutbench.colour import hdr
from lutbench.colour.codes import lattice
from lutbench.colour.lookup import ColourMap
from lutbench.colour.stages import Stage

_GAMMA = 2.4  # of an SDR display (BT.1886)


@functools.cache
def rec709_lookup(transfer: int, primaries: int) -> ColourMap | None:
    """From video with these H.273 codes to Rec. 709, or None if it is shown as Rec. 709 already."""
    if transfer in hdr.HDR_NAMES:
        table = hdr.tone_map(lattice(65), transfer, primaries)
    elif primaries in (hdr.BT2020, hdr.DISPLAY_P3):
        table = np.clip(hdr.to_bt709(lattice(65) ** _GAMMA, primaries), 0, 1) ** (1 / _GAMMA)
    else:
        return None
    return ColourMap((Stage(table.astype(np.float32)),), "tetrahedral")
