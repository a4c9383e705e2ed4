"""A small picture of what a LUT does, for notebooks."""

import numpy as np

from lutbench.colour.lookup import ColourMap
from lutbench.media.images.picture import Picture
from lutbench.media.images.png import encode_png
from lutbench.media.images.sheet import sheet

_WIDTH, _HEIGHT = 360, 100


def chart_png(lut: ColourMap) -> bytes:
    """Every hue from light to dark, above a grey ramp: before and after."""
    turn = np.linspace(0, 2 * np.pi, _WIDTH)[:, None] - 2 * np.pi * np.arange(3) / 3
    light = np.linspace(1, 0, _HEIGHT)[:, None, None]
    hues = light + 0.8 * np.minimum(light, 1 - light) * np.cos(turn)
    greys = np.broadcast_to(np.linspace(0, 1, _WIDTH)[:, None], (_HEIGHT // 4, _WIDTH, 3))
    chart = np.concatenate([hues, greys])
    return encode_png(Picture(sheet([[("input", chart), (repr(lut), lut.apply(chart, np.uint8))]])))
