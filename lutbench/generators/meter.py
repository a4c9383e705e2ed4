"""What a light meter would read from the wavelet bands of a thumbnail."""

import torch
from torch import Tensor

from lutbench.ops.dwt import dwt2

BINS = 16
"""The histogram is kept as the mean of each of this many equal shares of the samples."""

QUANTILES = (0.005, 0.03, 0.9, 0.97, 0.99, 0.998)
CAST = 3
"""The last readings, which are the colour of the picture's darkest eighth."""

READINGS = 1 + BINS + len(QUANTILES) + 12 + CAST

_SHADOW = 0.05  # differences below this share of the mean are mostly noise, so they do not count
_ROUNDING = 0.5 / 255  # nor should it count much whether a shadow was rounded up or down


def read_light(frames: Tensor, wavelet: str) -> Tensor:
    """`(B, READINGS)` logarithms from `(B, 3, T, H, W)` frames: the mean, the bins, the quantiles, more, and the cast.

    All but the first are relative to the mean, so a change of exposure moves only the first, until the shadows are
    within a few 8-bit codes of black.
    """
    picture = frames.mean(2)
    mean = picture.mean((1, 2, 3))[:, None] + 1e-4
    picture = picture / mean[..., None, None]
    low, details = dwt2(picture, wavelet)
    low = low.clamp(min=0) / 2
    ordered = low.flatten(1).sort().values
    # Any number of samples is stretched to a whole number for each bin.
    count = ordered.shape[1]
    even = ordered[:, torch.linspace(0, count - 1, count + -count % BINS, device=low.device).round().long()]
    quantiles = ordered[:, [round(share * (count - 1)) for share in QUANTILES]]

    grey, brightest = low.mean(1), low.amax(1)
    chroma, edges = brightest - low.amin(1), torch.stack(details).mean(2).abs().sum(0)
    rows, columns = grey.shape[1:]
    shadow, highlight = 1 / (grey + 0.2) ** 2, grey**2 + 1e-6

    def average(values: Tensor, weights: Tensor | None = None) -> Tensor:
        return values.mean((1, 2)) if weights is None else average(values * weights) / average(weights)

    red, _, blue = low.unbind(1)
    # By day the top of a picture is its brightest part, and at night its darkest.
    rest = [average(grey[:, : rows // 4 + 1]), average(grey[:, -rows // 4 :])]
    rest.append(average(grey[:, rows // 3 :, columns // 4 : columns - columns // 4]))  # where a subject usually is
    for weights in (None, shadow, highlight):
        rest += [average(chroma / (brightest + 0.2), weights), average(edges / (grey + 0.2), weights)]
    rest += [average(red + 0.1, highlight) / average(blue + 0.1, highlight), average(edges[:, : rows // 4 + 1])]
    # Lamps are too small to show in the low band.
    points = picture.amin(1).flatten(1)
    rest.append(points.topk(min(4, points.shape[1])).values.mean(1).clamp(min=0))
    places = grey.flatten(1).topk(rows * columns // 8 + 1, largest=False).indices
    darkest = torch.stack([part.flatten(1).gather(1, places).mean(1) for part in low.unbind(1)], 1)
    histogram = torch.cat([even.unflatten(1, (BINS, -1)).mean(2), quantiles], 1)
    relative = torch.cat([histogram + _ROUNDING / mean, torch.stack(rest, 1), darkest + _ROUNDING / mean], 1)
    return torch.cat([mean, relative + _SHADOW], 1).log2()


def levels(readings: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The bins, `(B, BINS)`, the quantiles, `(B, 6)`, and the darkest colour, `(B, 3)`, as values in [0, 1]."""
    values = ((readings[:, 1:].exp2() - _SHADOW) * readings[:, :1].exp2() - _ROUNDING).clamp(0, 1)
    return values[:, :BINS], values[:, BINS : BINS + len(QUANTILES)], values[:, -CAST:]
