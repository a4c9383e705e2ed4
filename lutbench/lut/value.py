"""The LUT value."""

from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from lutbench.colour.codes import lattice
from lutbench.colour.lookup import ColourMap, Interpolation, check_size
from lutbench.colour.stages import Stage
from lutbench.errors import LutbenchError, unknown
from lutbench.files import StrPath
from lutbench.lut.cube import read_cube, write_cube
from lutbench.lut.hald import HALD_SUFFIXES, read_hald, write_hald
from lutbench.lut.threedl import read_3dl
from lutbench.media.paths import IMAGE_FORMATS, existing_file

_READERS = {".cube": read_cube, ".3dl": read_3dl} | dict.fromkeys(IMAGE_FORMATS, read_hald)
_WRITERS = {".cube": write_cube} | dict.fromkeys(HALD_SUFFIXES, write_hald)


class LUT(ColourMap):
    """An immutable colour transform, with `apply`, `then`, `blend`, `using`, `resample` and `write`."""

    @classmethod
    def from_table(cls, table: ArrayLike, curves: ArrayLike | None = None) -> Self:
        """From a model's (3, D, D, D) table, axes [channel, b, g, r], and (3, K) curves that come first."""
        cube = np.asarray(table, np.float32)
        if cube.ndim != 4 or cube.shape != (3, *cube.shape[1:2] * 3):
            raise LutbenchError(f"expected a table of shape (3, D, D, D), got {cube.shape}")
        tables = [cube]
        if curves is not None:
            tables.insert(0, np.asarray(curves, np.float32))
            if tables[0].shape[:-1] != (3,):
                raise LutbenchError(f"expected curves of shape (3, K), got {tables[0].shape}")
        if not all(part.shape[-1] >= 2 and np.isfinite(part).all() for part in tables):
            raise LutbenchError("a LUT needs at least two points on each axis, all of them finite")
        return cls(tuple(Stage(np.moveaxis(part, 0, -1).copy()) for part in tables))

    @classmethod
    def identity(cls, size: int = 2) -> Self:
        check_size(size)
        return cls((Stage(lattice(size)),))

    def to_table(self, size: int | None = None) -> np.ndarray:
        """The whole LUT as one (3, D, D, D) float32 table, axes [channel, b, g, r]."""
        return np.moveaxis(self.sample(size), -1, 0).copy()

    def write(self, path: StrPath, size: int | None = None) -> None:
        """Write one cube of `size` points a side, atomically: `.cube`, or a Hald image as PNG or TIFF."""
        check_writable(path)
        _WRITERS[Path(path).suffix.lower()](Path(path), self, size)


def check_writable(path: StrPath) -> None:
    """Refuse a name that `LUT.write` has no format for."""
    if Path(path).suffix.lower() not in _WRITERS:
        raise LutbenchError(f"{path}: {unknown('LUT type to write', Path(path).suffix, _WRITERS)}")


def read_lut(path: StrPath, *more: StrPath, interpolation: Interpolation = "trilinear") -> LUT:
    """Read a `.cube`, a `.3dl` or a Hald image. Several are composed, in the order given."""
    stages: list[Stage] = []
    for file in map(existing_file, (path, *more)):
        if file.suffix.lower() not in _READERS:
            raise LutbenchError(f"{file}: {unknown('LUT type', file.suffix, _READERS)}")
        stages += _READERS[file.suffix.lower()](file)
    return LUT(tuple(stages), interpolation)
