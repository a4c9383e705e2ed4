"""The eight ways in which stored pixels can differ from the picture that is shown."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Orientation(NamedTuple):
    """The steps from stored to upright, in this order."""

    transpose: bool = False
    flip_rows: bool = False
    flip_columns: bool = False

    @classmethod
    def from_exif(cls, code: object) -> "Orientation":
        return cls(code in (5, 6, 7, 8), code in (3, 4, 7, 8), code in (2, 3, 6, 7))

    @classmethod
    def from_display_matrix(cls, matrix: Sequence[int]) -> "Orientation":
        """FFmpeg's matrix shows the stored point (x, y) at (ax + cy, bx + dy)."""
        a, b, _, c, d, *_ = matrix
        return cls(True, b < 0, c < 0) if abs(b) > abs(a) else cls(False, d < 0, a < 0)

    @property
    def inverse(self) -> "Orientation":
        return Orientation(True, self.flip_columns, self.flip_rows) if self.transpose else self

    def upright(self, stored: np.ndarray) -> np.ndarray:
        """A view of (H, W, ...) pixels as they are shown."""
        turned = stored.swapaxes(0, 1) if self.transpose else stored
        return turned[:: -1 if self.flip_rows else 1, :: -1 if self.flip_columns else 1]
