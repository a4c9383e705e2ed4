"""Letterbox and pillarbox bars."""

import numpy as np

_STRAY = 0.05
"""The share of a bar's samples that compression may lift."""


Area = tuple[slice, slice]


def picture_area(frame: np.ndarray, black: float = 0, span: float | None = None) -> Area:
    """The rows and columns of an `(H, W, C)` integer frame that are inside its black bars. Empty if all is black.

    White is `span` codes above `black`; by default it is the type's highest value.
    """
    code = (span or np.iinfo(frame.dtype).max) / 255
    # Compression leaves a stray code or two in a bar, but the darkest real pictures have little more.
    level = min(max(0.25 * code, 0.06 * (float(frame[::16, ::16].mean()) - black)), 3 * code)
    limits = black, level, level + 2 * code
    rows = _inside(frame[:, :: max(1, frame.shape[1] // 128)], *limits)
    if rows.start == rows.stop:
        return rows, rows
    return rows, _inside(frame[rows][:: max(1, len(frame) // 128)].swapaxes(0, 1), *limits)


def outside(area: Area) -> list[Area]:
    """The four bars around an area. Some may be empty."""
    rows, columns = area
    return [np.s_[0 : rows.start, 0:], np.s_[rows.stop :, 0:], np.s_[0:, 0 : columns.start], np.s_[0:, columns.stop :]]


def without_bars(picture: np.ndarray) -> np.ndarray:
    """An `(h, w, 3)` picture without those of its bars that come in equal pairs, unlike a night sky."""
    spans = []
    for inside, length in zip(picture_area(picture), picture.shape, strict=False):
        before, after = inside.start, length - inside.stop
        # One more line goes for the blur of their edge.
        bar = max(before, after) + 1 if min(before, after) > 0 and abs(before - after) <= 2 else 0
        spans.append(slice(bar, length - bar) if 5 * bar < 2 * length else slice(None))
    return picture[spans[0], spans[1]]


def _inside(lines: np.ndarray, zero: float, level: float, peak: float) -> slice:
    grey = np.full(lines.shape[2], 1 / lines.shape[2], np.float32)

    def lit_shares(some: np.ndarray) -> np.ndarray:
        return (some @ grey > zero + min(4 * level, peak)).mean(1)

    def is_black(some: np.ndarray) -> np.ndarray:
        return (some.max((1, 2)) <= zero + peak) & (some.mean((1, 2)) < zero + level)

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
