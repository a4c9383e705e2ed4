"""Pixel fidelity. PSNR and SSIM follow WaveLUT and FastLLVE: 8-bit RGB, per frame, no border crop."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from lutbench.metrics.base import Metric, NotAvailable, Window
from lutbench.metrics.luma import luma_levels
from lutbench.ops.similarity import SIDE, SIGMA, ssim_map


class PSNR(Metric):
    """Peak signal-to-noise ratio in dB, from one error over all channels. Equal frames score 100."""

    key = "psnr"
    higher_is_better = True
    needs = ("reference",)
    definition = "8-bit RGB, at most 100 dB"
    takes_bytes = True

    def measure(self, window: Window) -> Tensor:
        import cv2

        pairs = zip(
            *(frames.flatten(1, 2).cpu().numpy() for frames in (window.output, window.get("reference"))), strict=True
        )
        return torch.tensor([min(cv2.PSNR(ours, theirs), 100) for ours, theirs in pairs], dtype=torch.float64)


class SSIM(Metric):
    """Structural similarity with an 11x11 Gaussian window of sigma 1.5, over the valid region.

    Args:
        grey: Compare grey levels, as the SSIM authors' script does, in place of the mean over R, G and B.
    """

    key = "ssim"
    higher_is_better = True
    needs = ("reference",)
    takes_bytes = True
    variants: ClassVar[dict[str, dict[str, Any]]] = {"ssim_grey": {"grey": True}}

    def __init__(self, grey: bool = False) -> None:
        super().__init__()
        self.grey = grey
        self.key = "ssim_grey" if grey else "ssim"
        self.definition = f"8-bit {'grey' if grey else 'RGB'}, Gaussian 11x11"

    def measure(self, window: Window) -> Tensor:
        output, reference = window.output, window.get("reference")
        if min(output.shape[2:]) < SIDE:
            raise NotAvailable(f"needs frames of at least {SIDE}x{SIDE} pixels")
        if self.grey:
            output, reference = (luma_levels(frames / 255)[:, None].byte() for frames in (output, reference))
        return torch.tensor(list(map(_frame_ssim, output.cpu().numpy(), reference.cpu().numpy())))


class CIEDE2000(Metric):
    """The mean colour difference, taking frames as sRGB under D65. A difference near 1 is just visible."""

    key = "ciede2000"
    higher_is_better = False
    needs = ("reference",)
    definition = "8-bit sRGB, D65"

    def measure(self, window: Window) -> Tensor:
        pairs = zip(window.output.cpu().numpy(), window.get("reference").cpu().numpy(), strict=True)
        return torch.tensor([_colour_difference(ours, theirs) for ours, theirs in pairs])


def _colour_difference(x: np.ndarray, y: np.ndarray) -> float:
    from skimage.color import deltaE_ciede2000, rgb2lab

    x, y = x.reshape(3, -1), y.reshape(3, -1)
    total = 0.0
    for start in range(0, x.shape[1], _COLOUR_PIXELS):
        labs = (rgb2lab(frame[:, start : start + _COLOUR_PIXELS].T) for frame in (x, y))
        total += float(deltaE_ciede2000(*labs).sum())
    return total / x.shape[1]


_COLOUR_PIXELS = 1 << 14
_STRIP_PIXELS = 1 << 17


def _frame_ssim(x: np.ndarray, y: np.ndarray) -> np.float64:
    """SSIM of two `(C, H, W)` uint8 frames, a strip at a time so that the intermediates stay in cache."""
    channels, height, width = x.shape
    margin = SIDE - 1
    rows = max(_STRIP_PIXELS // width, 4 * margin)
    strips = [np.s_[c, top : top + rows + margin] for c in range(channels) for top in range(0, height - margin, rows)]
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        total = np.sum(list(pool.map(lambda strip: _strip_total(x[strip], y[strip]), strips)))
    return total / (channels * (height - margin) * (width - margin))


def _strip_total(x: np.ndarray, y: np.ndarray) -> float:
    import cv2

    edge = SIDE // 2
    sums, differences = np.add(x, y, dtype=np.float32), np.subtract(x, y, dtype=np.float32)
    similarity = ssim_map(
        sums,
        differences,
        lambda plane: cv2.GaussianBlur(plane, (SIDE, SIDE), SIGMA)[edge:-edge],
        peak=255,
        centre=float(sums[::8, ::8].mean()),
    )
    return float(similarity[:, edge:-edge].sum(axis=1).sum(dtype=np.float64))
