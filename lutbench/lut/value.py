"""The LUT value."""

import functools
from dataclasses import dataclass, replace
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
from lutbench.lut.images import LOSSLESS_SUFFIXES, Layout, read_image, write_image
from lutbench.lut.ocio import OCIO_SUFFIXES, read_with_ocio
from lutbench.lut.text import opening_comments
from lutbench.lut.threedl import read_3dl
from lutbench.media.options import LutKind
from lutbench.media.paths import IMAGE_FORMATS, existing_file, is_image

_TEXT_READERS = {".cube": read_cube, ".vlt": read_cube, ".3dl": read_3dl}
LUT_SUFFIXES = (*_TEXT_READERS, *IMAGE_FORMATS, *OCIO_SUFFIXES)
_WRITTEN = (".cube", *LOSSLESS_SUFFIXES)
_KINDS: dict[LutKind, str] = {
    "look": "takes and gives Rec. 709",
    "conversion": "takes the footage's own values and gives Rec. 709",
    "native": "takes and gives the footage's own values",
}


@dataclass(frozen=True, eq=False, repr=False)
class LUT(ColourMap):
    """An immutable colour transform, with `apply`, `then`, `blend`, `using`, `resample` and `write`."""

    kind: LutKind | None = None  # what it expects of HDR and BT.2020 footage, where that is known

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.kind not in (None, *_KINDS):
            raise unknown("kind of LUT", self.kind, _KINDS)

    @classmethod
    def from_table(cls, table: ArrayLike, curves: ArrayLike | None = None) -> Self:
        """From a model's (3, D, D, D) table, axes [channel, b, g, r], and (3, K) curves that come first."""
        cube = _floats(table, "table")
        if cube.ndim != 4 or cube.shape != (3, *cube.shape[1:2] * 3):
            raise LutbenchError(f"expected a table of shape (3, D, D, D), got {cube.shape}")
        tables = [cube]
        if curves is not None:
            tables.insert(0, _floats(curves, "curves"))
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

    def as_kind(self, kind: LutKind | None) -> Self:
        """The same LUT, known to be a `look`, a `conversion` or `native`. Files that it writes say so."""
        return replace(self, kind=kind)

    def then(self, other: ColourMap) -> Self:
        # After a look or a conversion the picture is Rec. 709, whatever follows. Native values stay as they were.
        following = getattr(other, "kind", None)
        kind = self.kind if self.kind != "native" else None if following == "look" else following
        return super().then(other).as_kind(kind)

    def write(self, path: StrPath, size: int | None = None, layout: Layout | None = None) -> None:
        """Write one cube of `size` points a side, atomically: `.cube`, or a PNG or TIFF, by default a Hald image."""
        check_writable(path, layout)
        notes = [f"lutbench kind: {self.kind} ({_KINDS[self.kind]})"] if self.kind else []
        if is_image(path):
            write_image(Path(path), self, size, layout or "hald", notes)
        else:
            write_cube(Path(path), self, size, notes)

    def __repr__(self) -> str:
        tables = (f"{len(stage.table)}-point {'cube' if stage.table.ndim == 4 else 'curves'}" for stage in self.stages)
        parts = [" then ".join(tables), self.interpolation, self.kind, self.strength != 1 and f"{self.strength:.0%}"]
        return f"<LUT: {', '.join(part for part in parts if part)}>"

    def _repr_png_(self) -> bytes:
        """What a notebook shows."""
        from lutbench.lut.chart import chart_png

        return chart_png(self)


def _floats(values: ArrayLike, name: str) -> np.ndarray:
    try:
        array = np.asarray(values)
        if array.dtype.kind in "iu" and array.max() > 1:
            raise ValueError(f"it holds {array.dtype} codes, where white should be 1")
        return array.astype(np.float32, casting="same_kind", copy=False)
    except (TypeError, ValueError, RuntimeError) as error:
        raise LutbenchError(f"cannot use the {name}: {error}") from error


def check_writable(path: StrPath, layout: Layout | None = None) -> None:
    """Refuse a name that `LUT.write` has no format for."""
    if Path(path).suffix.lower() not in _WRITTEN:
        raise LutbenchError(f"{path}: {unknown('LUT type to write', Path(path).suffix, _WRITTEN)}")
    if layout and not is_image(path):
        raise LutbenchError(f"{path}: only an image has a layout; name it like {Path(path).stem}.png")


def read_lut(
    path: StrPath, *more: StrPath, interpolation: Interpolation = "trilinear", layout: Layout | None = None
) -> LUT:
    """Read LUT files, composed in the order given. An image's layout is told from its content, unless it is given."""
    return functools.reduce(LUT.then, (_read_one(file, layout) for file in (path, *more))).using(interpolation)


def _read_one(name: StrPath, layout: Layout | None) -> LUT:
    path = existing_file(name)
    suffix, notes = path.suffix.lower(), ""
    if suffix in IMAGE_FORMATS:
        stages, notes = read_image(path, layout)
    elif suffix in _TEXT_READERS:
        stages, notes = _TEXT_READERS[suffix](path), opening_comments(path)
    elif suffix in OCIO_SUFFIXES:
        stages = read_with_ocio(path)
    else:
        raise LutbenchError(f"{path}: {unknown('LUT type', path.suffix, LUT_SUFFIXES)}")
    return LUT(tuple(stages), kind=next((kind for kind in _KINDS if f"lutbench kind: {kind}" in notes), None))
