"""Letterbox and pillarbox bars."""

import numpy as np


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


def _inside(lines: np.ndarray, mean: float, peak: float) -> slice:
    def is_black(some: np.ndarray) -> np.ndarray:
        return (some.max((1, 2)) <= peak) & (some.mean((1, 2)) < mean)

    if not is_black(lines[[0, -1]]).any():
        return slice(0, len(lines))
    lines = np.ascontiguousarray(lines)
    black = is_black(lines)
    if black.all():
        return slice(0, 0)
    return slice(_bar_depth(lines, black, peak), len(lines) - _bar_depth(lines[::-1], black[::-1], peak))


def _bar_depth(lines: np.ndarray, black: np.ndarray, peak: float) -> int:
    """How many of the first lines are a bar, with any subtitle or logo in it."""
    plain = int(black.argmin())
    further = plain + np.flatnonzero(black[plain : len(lines) // 3])
    if not plain or not len(further):
        return plain
    depth = int(further[-1]) + 1
    # A bar stays mostly black up to a straight edge. A night sky with lamps in it has no such edge.
    marked, beyond = ((part.max(2) > peak).mean() for part in (lines[plain:depth], lines[depth : depth + 4]))
    return depth if marked < 0.4 and beyond > 0.5 else plain
