"""Letterbox and pillarbox bars."""

import numpy as np

_STRAY = 0.05
"""The share of a bar's samples that compression may lift."""


def picture_area(frame: np.ndarray) -> tuple[slice, slice]:
    """The rows and columns of an `(H, W, 3)` integer frame that are inside its black bars. Empty if all is black."""
    code = np.iinfo(frame.dtype).max / 255
    # Compression leaves a stray code or two in a bar, but the darkest real pictures have little more.
    level = min(max(0.25 * code, 0.06 * float(frame[::16, ::16].mean())), 3 * code)
    limits = level, level + 2 * code
    rows = _inside(frame[:, :: max(1, frame.shape[1] // 128)], *limits)
    if rows.start == rows.stop:
        return rows, rows
    return rows, _inside(frame[rows][:: max(1, len(frame) // 128)].swapaxes(0, 1), *limits)


def without_bars(picture: np.ndarray) -> np.ndarray:
    """An `(h, w, 3)` picture without those of its bars that come in equal pairs, unlike a night sky."""
    spans = []
    for inside, length in zip(picture_area(picture), picture.shape, strict=False):
        before, after = inside.start, length - inside.stop
        # One more line goes for the blur of their edge.
        bar = max(before, after) + 1 if min(before, after) > 0 and abs(before - after) <= 2 else 0
        spans.append(slice(bar, length - bar) if 5 * bar < 2 * length else slice(None))
    return picture[spans[0], spans[1]]


def _inside(lines: np.ndarray, level: float, peak: float) -> slice:
    def lit_shares(some: np.ndarray) -> np.ndarray:
        return (some @ np.ones(3, np.float32) > 3 * min(4 * level, peak)).mean(1)

    def is_black(some: np.ndarray) -> np.ndarray:
        return (some.max((1, 2)) <= peak) & (some.mean((1, 2)) < level)

    if not is_black(ends := lines[[0, -1]]).any() and lit_shares(ends).min() > _STRAY:
        return slice(0, len(lines))
    lines = np.ascontiguousarray(lines)
    black, lit = is_black(lines), lit_shares(lines)
    if black.all():
        return slice(0, 0)
    before, after = (max(int(black[::way].argmin()), _marked_bar(lit[::way])) for way in (1, -1))
    return slice(before, len(lines) - after) if before + after < len(lines) else slice(0, len(lines))


def _marked_bar(lit: np.ndarray) -> int:
    """How many of the first lines are a bar with noise, a subtitle or a logo in it, from each line's lit share."""
    clear = np.flatnonzero(lit[: len(lit) // 3] <= _STRAY)
    if not len(clear) or clear[0]:
        return 0
    depth = int(clear[-1]) + 1
    # A bar stays mostly black up to a straight edge. A night sky with lamps in it has no such edge.
    return depth if lit[:depth].max() < 0.6 and lit[depth : depth + 4].max() > 0.6 else 0
