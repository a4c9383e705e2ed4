"""How a picture moved from one frame to the next."""

import math

import cv2
import numpy as np

from lutbench.footage.thumbnails import resized

BLOCK = 4
"""Motion is given for each square of this many pixels."""

_LUMA = np.array([[0.2126, 0.7152, 0.0722]])  # BT.709
_MOST_CELLS = 40_000  # the search stops at the first pyramid level that is no larger
_LEAST_SIDE = 16  # of what OpenCV's search can take


class MotionTracker:
    """Dense inverse search (Kroeger et al., 2016) between each frame and the one before it, at any exposure."""

    def __init__(self) -> None:
        self._search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._before: np.ndarray | None = None

    def feed(self, luma: np.ndarray) -> np.ndarray:
        """How many pixels right and down each block was in the frame before, `(h, w, 2)`; 0 in the first frame.

        Args:
            luma: The mean brightness of each block, `(h, w)` float32 with black at 0.
        """
        height, width = luma.shape
        halvings = max(0, math.ceil(math.log(luma.size / _MOST_CELLS, 4)))
        size = [max(_LEAST_SIDE, side >> halvings) for side in (width, height)]
        small = resized(luma, (size[1], size[0]))
        now = cv2.convertScaleAbs(cv2.sqrt(cv2.max(small, 0)), alpha=128 / math.sqrt(max(small.mean(), 1e-4)))
        before, self._before = self._before, now
        if before is None:
            return np.zeros((height, width, 2), np.float32)
        self._search.setFinestScale(0)
        flow = self._search.calc(now, before, None)  # type: ignore[call-overload]
        flow *= np.array([BLOCK * width / size[0], BLOCK * height / size[1]], np.float32)
        return cv2.resize(flow, (width, height))

    def feed_rgb(self, frame: np.ndarray) -> np.ndarray:
        """The same, from an `(H, W, 3)` uint8 or uint16 frame."""
        blocks = block_means(frame.astype(np.float32))
        return self.feed(cv2.transform(blocks, _LUMA / np.iinfo(frame.dtype).max))


def block_means(plane: np.ndarray, side: int = BLOCK) -> np.ndarray:
    """`(H, W, ...)` float32 values as the mean of each square. Those that overhang repeat the edge."""
    height, width = plane.shape[:2]
    if height % side or width % side:
        plane = cv2.copyMakeBorder(plane, 0, -height % side, 0, -width % side, cv2.BORDER_REPLICATE)
    return resized(plane, (plane.shape[0] // side, plane.shape[1] // side))
