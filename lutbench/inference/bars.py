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


def _inside(lines: np.ndarray, mean: float, peak: float) -> slice:
    def black(some: np.ndarray) -> np.ndarray:
        return (some.max((1, 2)) <= peak) & (some.mean((1, 2)) < mean)

    if not black(lines[[0, -1]]).any():
        return slice(0, len(lines))
    lit = np.flatnonzero(~black(np.ascontiguousarray(lines)))
    return slice(int(lit[0]), int(lit[-1]) + 1) if len(lit) else slice(0, 0)
