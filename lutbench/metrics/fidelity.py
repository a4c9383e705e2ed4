"""Pixel fidelity. PSNR and SSIM follow WaveLUT and FastLLVE: 8-bit RGB, per frame, no border crop."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from lutbench.metrics.base import Metric, NotAvailable, Window, to_bytes
from lutbench.metrics.luma import GREY, luma_levels
from lutbench.ops.similarity import SIDE, SIGMA, ssim_map


class _Fidelity(Metric):
    higher_is_better = True
    needs = ("reference",)
    takes_bytes = True

    def __init__(self, key: str, definition: str, reference_mean: bool) -> None:
        super().__init__()
        self.reference_mean = reference_mean
        self.key = key + "_ref_mean" * reference_mean
        self.definition = definition + ", output scaled to the reference's mean" * reference_mean

    def compared(self, window: Window) -> tuple[Tensor, Tensor]:
        """The output and the reference, as uint8."""
        output, reference = window.output, window.get("reference")
        if not self.reference_mean:
            return output, reference
        means = (window.pixels(frames).mean(2, dtype=torch.float32) for frames in (output, reference))
        ours, theirs = (mean @ mean.new_tensor(GREY) for mean in means)
        gains = torch.where(ours > 0, theirs / ours, 1)
        return to_bytes(output * (gains / 255).view(-1, 1, 1, 1)), reference


class PSNR(_Fidelity):
    """Peak signal-to-noise ratio in dB, from one error over all channels. Equal frames score 100.

    Args:
        reference_mean: First scale each frame to the reference's mean grey, as some low-light papers do.
    """

    key = "psnr"
    variants: ClassVar[dict[str, dict[str, Any]]] = {"psnr_ref_mean": {"reference_mean": True}}

    def __init__(self, reference_mean: bool = False) -> None:
        super().__init__("psnr", "8-bit RGB, at most 100 dB", reference_mean)

    def measure(self, window: Window) -> Tensor:
        import cv2

        pairs = zip(*(window.pixels(frames).cpu().numpy() for frames in self.compared(window)), strict=True)
        return torch.tensor([min(cv2.PSNR(ours, theirs), 100) for ours, theirs in pairs], dtype=torch.float64)


class SSIM(_Fidelity):
    """Structural similarity with an 11x11 Gaussian window of sigma 1.5, over the valid region.

    Args:
        grey: Compare grey levels, as the SSIM authors' script does, in place of the mean over R, G and B.
        reference_mean: First scale each frame to the reference's mean grey, as some low-light papers do.
    """

    key = "ssim"
    variants: ClassVar[dict[str, dict[str, Any]]] = {
        "ssim_grey": {"grey": True},
        "ssim_ref_mean": {"reference_mean": True},
    }

    def __init__(self, grey: bool = False, reference_mean: bool = False) -> None:
        super().__init__("ssim" + "_grey" * grey, f"8-bit {'grey' if grey else 'RGB'}, Gaussian 11x11", reference_mean)
        self.grey = grey

    def measure(self, window: Window) -> Tensor:
        output, reference = self.compared(window)
        places = None if window.visible is None else _whole_windows(window.visible.cpu().numpy())
        if min(output.shape[2:]) < SIDE or (places is not None and not places.any()):
            raise NotAvailable(f"needs frames of at least {SIDE}x{SIDE} pixels")
        if self.grey:
            output, reference = (luma_levels(frames / 255)[:, None].byte() for frames in (output, reference))
        pairs = zip(output.cpu().numpy(), reference.cpu().numpy(), strict=True)
        return torch.tensor([_frame_ssim(ours, theirs, places) for ours, theirs in pairs])


class CIEDE2000(Metric):
    """The mean colour difference, taking frames as sRGB under D65. A difference near 1 is just visible."""

    key = "ciede2000"
    higher_is_better = False
    needs = ("reference",)
    definition = "8-bit sRGB, D65"

    def measure(self, window: Window) -> Tensor:
        pairs = zip(
            *(window.pixels(frames).cpu().numpy() for frames in (window.output, window.get("reference"))), strict=True
        )
        return torch.tensor([_colour_difference(ours, theirs) for ours, theirs in pairs])


def _colour_difference(x: np.ndarray, y: np.ndarray) -> float:
    from skimage.color import deltaE_ciede2000, rgb2lab

    total = 0.0
    for start in range(0, x.shape[1], _COLOUR_PIXELS):
        labs = (rgb2lab(frame[:, start : start + _COLOUR_PIXELS].T) for frame in (x, y))
        total += float(deltaE_ciede2000(*labs).sum())
    return total / x.shape[1]


_COLOUR_PIXELS = 1 << 14
_EDGE = SIDE // 2
_STRIP_PIXELS = 1 << 17


def _whole_windows(visible: np.ndarray) -> np.ndarray:
    """Which places of the valid region have only visible pixels in their window."""
    import cv2

    return cv2.erode(visible.astype(np.uint8), np.ones((SIDE, SIDE), np.uint8))[_EDGE:-_EDGE, _EDGE:-_EDGE]


def _frame_ssim(x: np.ndarray, y: np.ndarray, places: np.ndarray | None) -> np.float64:
    """SSIM of two `(C, H, W)` uint8 frames, a strip at a time so that the intermediates stay in cache."""
    channels, height, width = x.shape
    margin = SIDE - 1
    rows = max(_STRIP_PIXELS // width, 4 * margin)

    def strip_total(start: tuple[int, int]) -> float:
        channel, top = start
        similarity = _similarity(*(frame[channel, top : top + rows + margin] for frame in (x, y)))
        if places is not None:
            similarity *= places[top : top + rows]
        return float(similarity.sum(axis=1).sum(dtype=np.float64))

    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        total = np.sum(list(pool.map(strip_total, itertools.product(range(channels), range(0, height - margin, rows)))))
    return total / channels / ((height - margin) * (width - margin) if places is None else np.count_nonzero(places))


def _similarity(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    import cv2

    def blur(plane: np.ndarray) -> np.ndarray:
        return cv2.GaussianBlur(plane, (SIDE, SIDE), SIGMA)[_EDGE:-_EDGE]

    sums, differences = np.add(x, y, dtype=np.float32), np.subtract(x, y, dtype=np.float32)
    return ssim_map(sums, differences, blur, peak=255, centre=float(sums[::8, ::8].mean()))[:, _EDGE:-_EDGE]
