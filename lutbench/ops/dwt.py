"""A differentiable one-level 2D wavelet transform on PyWavelets' filter banks."""

import functools

import pywt
import torch
from torch import Tensor


def dwt2(x: Tensor, wavelet: str = "haar") -> tuple[Tensor, tuple[Tensor, Tensor, Tensor]]:
    """`pywt.dwt2(x, wavelet, mode="periodization")` over the last two axes.

    Returns the approximation and the horizontal, vertical and diagonal details, each
    `(..., ceil(H / 2), ceil(W / 2))`. Orthonormal wavelets take [0, 1] to an approximation of about [0, 2].
    """
    low, high = filter_bank(wavelet)
    smooth, detail = _halve(x, low, -2), _halve(x, high, -2)
    return _halve(smooth, low, -1), (
        _halve(detail, low, -1),
        _halve(smooth, high, -1),
        _halve(detail, high, -1),
    )


def lowpass(x: Tensor, wavelet: str = "haar") -> Tensor:
    """The approximation (LL) band of `dwt2` alone."""
    low, _ = filter_bank(wavelet)
    return _halve(_halve(x, low, -2), low, -1)


@functools.cache
def filter_bank(wavelet: str) -> tuple[list[float], list[float]]:
    """The low- and high-pass analysis filters of any discrete wavelet that PyWavelets knows."""
    if wavelet not in pywt.wavelist(kind="discrete"):
        raise ValueError(f"unknown wavelet '{wavelet}': use a discrete one, such as haar, db4, sym4 or bior2.2")
    bank = pywt.Wavelet(wavelet)
    return bank.dec_lo, bank.dec_hi


def _halve(x: Tensor, taps: list[float], dim: int) -> Tensor:
    """Filter along `dim` and keep every second sample. An odd length repeats its last sample first."""
    length = x.shape[dim]
    period = length + length % 2
    reach = len(taps) // 2 - 1
    if reach or length % 2:
        wrapped = torch.arange(-reach, period + reach, device=x.device) % period
        x = x.index_select(dim, wrapped.clamp(max=length - 1))
    x = x.movedim(dim, 0)
    terms = (tap * x[start : start + period - 1 : 2].movedim(0, dim) for start, tap in enumerate(reversed(taps)))
    return functools.reduce(torch.add, terms)
