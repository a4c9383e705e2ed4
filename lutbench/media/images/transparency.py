"""Keeping the colours that transparency hides out of every statistic."""

import numpy as np

from lutbench.media.images.picture import Picture


def hidden_pixels(picture: Picture) -> np.ndarray | None:
    """(H, W) bool, or None unless the picture has both hidden and visible pixels."""
    if picture.alpha is None:
        return None
    hidden = picture.alpha <= picture.alpha.max() // 32  # tools that remove a background leave a code or two
    return hidden if hidden.any() and not hidden.all() else None


def filled(rgb: np.ndarray, hidden: np.ndarray | None) -> np.ndarray:
    """`rgb` with a stretched copy of its visible pixels in place of the hidden ones.

    Each visible pixel is copied about equally often, so the whole has the colours of the visible part.
    """
    if hidden is None:
        return rgb
    result, gaps = rgb.copy(), hidden.sum(axis=1)
    visible_so_far = (hidden.shape[1] - gaps).cumsum()
    donors = np.searchsorted(visible_so_far, (gaps.cumsum() - gaps / 2) / gaps.sum() * visible_so_far[-1], "right")
    for row in np.flatnonzero(gaps):
        donor = rgb[donors[row], ~hidden[donors[row]]]
        result[row, hidden[row]] = donor[(2 * np.arange(gaps[row]) + 1) * len(donor) // (2 * gaps[row])]
    return result


def visible_part(picture: Picture) -> np.ndarray:
    """(h, w, 3): the picture cropped to what can be seen of it, with the gaps that remain filled."""
    if (hidden := hidden_pixels(picture)) is None:
        return picture.rgb
    box = np.ix_(~hidden.all(axis=1), ~hidden.all(axis=0))
    return filled(picture.rgb[box], hidden[box] if hidden[box].any() else None)
