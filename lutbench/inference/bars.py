"""Letterbox and pillarbox bars."""

import numpy as np


def picture_area(frame: np.ndarray) -> tuple[slice, slice]:
    """The rows and columns of an `(H, W, 3)` integer frame that are inside its black bars. Empty if all is black."""
    code = np.iinfo(frame.dtype).max / 255
    rows = _inside(frame[:, :: max(1, frame.shape[1] // 128)], code)
    if rows.start == rows.stop:
        return rows, rows
    return rows, _inside(frame[rows][:: max(1, len(frame) // 128)].swapaxes(0, 1), code)


def _inside(lines: np.ndarray, code: float) -> slice:
    def black(some: np.ndarray) -> np.ndarray:
        # Compression leaves a stray code or two in a bar; the darkest real picture has more.
        return (some.max((1, 2)) <= 2 * code) & (some.mean((1, 2)) < 0.25 * code)

    if not black(lines[[0, -1]]).any():
        return slice(0, len(lines))
    lit = np.flatnonzero(~black(np.ascontiguousarray(lines)))
    return slice(int(lit[0]), int(lit[-1]) + 1) if len(lit) else slice(0, 0)
