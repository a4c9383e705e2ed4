"""The conventions for turning RGB into one channel. Published scores depend on which one is used."""

from typing import Literal

from torch import Tensor

Luma = Literal["grey", "ycbcr"]

GREY = (0.298936021293775, 0.587043074451121, 0.114020904255103)

# Weights for RGB in [0, 1], then the offset, of MATLAB's rgb2gray and of the Y of its rgb2ycbcr.
_CONVENTIONS = {
    "grey": (tuple(255 * weight for weight in GREY), 0),
    "ycbcr": ((65.481, 128.553, 24.966), 16),
}


def luma_levels(frames: Tensor, luma: Luma = "grey") -> Tensor:
    """`(..., 3, H, W)` in [0, 1] to `(..., H, W)`, rounded to whole levels of 0 to 255."""
    (red, green, blue), offset = _CONVENTIONS[luma]
    levels = frames[..., 0, :, :] * red
    levels.add_(frames[..., 1, :, :], alpha=green).add_(frames[..., 2, :, :], alpha=blue)
    return levels.add_(offset + 0.5).floor_()
