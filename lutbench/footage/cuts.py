"""Finding the cuts of a video as its frames go by."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lutbench.colour.codes import to_unit
from lutbench.footage.blank import is_blank
from lutbench.footage.thumbnails import resized

T = TypeVar("T")

_SIDE = 32  # frames are compared on a grid of this many cells a side,
_TILE = 8  # in square tiles of this many cells,
_REACH = 3  # each free to move by this many cells, on top of the camera's pan

_DIFFERENT = 0.33  # the least mismatch of a cut
_SUDDEN = 0.18  # and how far it must stand above that of the frames before


class CutDetector:
    """Tells, frame by frame and without looking ahead, where a new shot starts.

    Frames are compared by the pattern of their local contrast, which a change of exposure or of
    lighting leaves alone, after allowing for motion. Frames that show nothing (black, burnt out or
    pure noise) stay in the current shot. A dissolve is not a cut.
    """

    def __init__(self) -> None:
        self._previous: np.ndarray | None = None
        self._recent: deque[float] = deque(maxlen=3)

    def feed(self, thumbnail: np.ndarray) -> bool:
        """Whether a cut lies just before this frame, so False for the first.

        Args:
            thumbnail: The next frame, `(h, w, 3)`, 32 to a few hundred pixels a side, uint8 or float in [0, 1].
        """
        pattern = _pattern(thumbnail)
        if pattern is None:
            return False
        previous, self._previous = self._previous, pattern
        if previous is None:
            return False
        mismatch = _mismatch(previous, pattern)
        cut = mismatch > max(_DIFFERENT, max(self._recent, default=0) + _SUDDEN)
        self._recent.append(mismatch)
        return cut


def numbered_by_shot(items: Iterable[T], picture: Callable[[T], np.ndarray]) -> Iterator[tuple[int, T]]:
    """Each item, one for each frame, after the number of its shot. `picture` gives its thumbnail."""
    detector, shot = CutDetector(), 0
    for item in items:
        shot += detector.feed(picture(item))
        yield shot, item


def _gaussian(sigma: float) -> np.ndarray:
    steps = np.arange(_SIDE, dtype=np.float32)
    weights = np.exp(-0.5 * ((steps[:, None] - steps) / sigma) ** 2)
    return weights / weights.sum(1, keepdims=True)


_FINE, _COARSE = _gaussian(0.6), _gaussian(2.0)


def _pattern(thumbnail: np.ndarray) -> np.ndarray | None:
    """Band-passed log brightness on the grid, or None for a frame that shows nothing."""
    cells = resized(to_unit(thumbnail), (_SIDE, _SIDE))
    grey = cells @ np.full(3, 1 / 3, np.float32)
    if is_blank(cells) or (grey > 0.97).mean() > 0.5:
        return None
    light = np.log(np.maximum(grey / grey.mean(), 0) + 0.2)
    return _FINE @ light @ _FINE.T - _COARSE @ light @ _COARSE.T


def _mismatch(before: np.ndarray, after: np.ndarray) -> float:
    """One minus the correlation of two patterns, with each tile moved to where it fits best."""
    still = _tile_mismatch(before, after)
    if still < _DIFFERENT / 2:
        return still
    spectrum = np.fft.rfft2(after) * np.fft.rfft2(before).conj()
    pan = np.unravel_index(np.fft.irfft2(spectrum).argmax(), after.shape)
    return min(still, _tile_mismatch(np.roll(before, pan, (0, 1)), after))


def _tile_mismatch(before: np.ndarray, after: np.ndarray) -> float:
    count = _SIDE // _TILE
    tiles = after.reshape(count, _TILE, count, _TILE).swapaxes(1, 2).reshape(count**2, -1, 1)
    areas = sliding_window_view(np.pad(before, _REACH), (_TILE + 2 * _REACH,) * 2)[::_TILE, ::_TILE]
    moved = sliding_window_view(areas, (_TILE, _TILE), (2, 3)).reshape(count**2, -1, _TILE**2)
    energy = np.sqrt(np.square(tiles).sum(1))
    moved_energy = np.sqrt(np.einsum("tsp,tsp->ts", moved, moved))
    correlation = (moved @ tiles)[..., 0] / (energy * moved_energy + 1e-9)
    # Flat tiles hold only noise, while one bright lamp must not outvote the rest.
    weights = np.minimum(energy[:, 0], np.median(energy) * 1.5) + 1e-9
    return 1 - float(correlation.max(1) @ weights / weights.sum())
