"""Structural similarity (Wang et al., 2004), for the metric on arrays and for the losses on tensors."""

from collections.abc import Callable
from typing import Any

from torch import Tensor

SIDE, SIGMA = 11, 1.5
"""The usual Gaussian window."""


def ssim_map(sums: Any, differences: Any, blur: Callable[[Any], Any], peak: float = 1, centre: float = 0) -> Any:
    """SSIM at each place of a window, from x + y and x - y as arrays or tensors. `blur` takes the window's mean.

    In these terms each of SSIM's two factors is (S - D + 2C) / (S + D + 2C), which takes four blurs in place of
    five. With `centre` near the mean of `sums`, float32 is as good as float64.
    """
    sums = sums - centre
    mean_s, square_d = blur(sums), blur(differences) ** 2
    variance_s, variance_d = blur(sums * sums), blur(differences * differences)
    # In place only where autograd does not need the older value.
    variance_s -= mean_s * mean_s
    variance_s += 2 * (0.03 * peak) ** 2
    variance_d -= square_d
    square_s = (mean_s + centre) ** 2
    square_s += 2 * (0.01 * peak) ** 2
    return (square_s - square_d) * (variance_s - variance_d) / ((square_s + square_d) * (variance_s + variance_d))


def gaussian_mean(images: Tensor) -> Tensor:
    """The usual window over the valid region of `(B, C, H, W)`, cut down to fit smaller images."""
    from kornia.filters import filter2d_separable, get_gaussian_kernel1d

    side = min(images.shape[-2:])
    taps = get_gaussian_kernel1d(min(SIDE, side - 1 + side % 2), SIGMA).to(images)
    # As the channels of one image, the blurs run several times as fast.
    planes = filter2d_separable(images.flatten(0, 1)[None].contiguous(), taps, taps, padding="valid")
    return planes[0].unflatten(0, images.shape[:2])
