"""A map from colours to colours, made of tables."""

import functools
import math
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, Self, get_args

import numpy as np
from numpy.typing import DTypeLike

from lutbench import native
from lutbench.colour.codes import lattice, to_dtype, to_unit
from lutbench.colour.stages import Stage, look_up
from lutbench.errors import LutbenchError, unknown
from lutbench.native.frames import Lookup

Interpolation = Literal["trilinear", "tetrahedral"]
MAX_CUBE_SIZE = 256
MAX_CURVE_SIZE = 65536
_DTYPES = ("uint8", "uint16", "float16", "float32", "float64")
_CHUNK = 1 << 14  # pixels whose temporaries fit in the cache


def check_size(size: int, most: int = MAX_CUBE_SIZE) -> None:
    if not 2 <= size <= most:
        raise LutbenchError(f"a LUT's size must be from 2 to {most}, not {size}")


@dataclass(frozen=True, eq=False)
class ColourMap:
    """Stages that run one after another, mixed with the input: x + strength * (stages(x) - x)."""

    stages: tuple[Stage, ...]
    interpolation: Interpolation = "trilinear"
    strength: float = 1.0

    def __post_init__(self) -> None:
        if self.interpolation not in get_args(Interpolation):
            raise unknown("interpolation", self.interpolation, get_args(Interpolation))
        if not math.isfinite(self.strength):
            raise LutbenchError(f"the strength must be a finite number, not {self.strength}")

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}  # without the kernel

    @functools.cached_property
    def kernel(self) -> Lookup | None:
        """The compiled lookup, if there is one. It is kept because it bakes a table once that pays."""
        if not native.available():
            return None
        return Lookup(self.stages, tetrahedral=self.interpolation == "tetrahedral", strength=self.strength)

    def apply(self, rgb: np.ndarray, dtype: DTypeLike | None = None) -> np.ndarray:
        """Map (..., 3) uint8, uint16 or float colours to a new array of the same type, or of `dtype`.

        Integers span their type's range and are rounded and clipped. Float results are not clipped.
        """
        rgb = np.asarray(rgb)
        if rgb.shape[-1:] != (3,) or rgb.dtype.name not in _DTYPES:
            raise LutbenchError(f"expected (..., 3) of uint8, uint16 or float, got {rgb.shape} of {rgb.dtype}")
        rgb = rgb.astype(rgb.dtype.name, copy=False)  # native byte order
        out = np.empty(rgb.shape, rgb.dtype if dtype is None else dtype)
        if np.float64 in (rgb.dtype, out.dtype):
            return to_dtype(self.apply(to_unit(rgb)), out.dtype)
        if self.kernel is not None and rgb.size:
            return self.kernel.rgb(rgb, out)
        pixels, results = rgb.reshape(-1, 3), out.reshape(-1, 3)
        for start in range(0, len(pixels), _CHUNK):
            before = after = to_unit(pixels[start : start + _CHUNK])
            for stage in self.stages:
                after = look_up(stage, after, self.interpolation == "tetrahedral")
            if self.strength != 1:
                after = before + self.strength * (after - before)
            results[start : start + _CHUNK] = to_dtype(after, out.dtype)
        return out

    def blend(self, strength: float) -> Self:
        """Mix with the unchanged input: 0 does nothing, 1 is this map, and more exaggerates it."""
        return replace(self, strength=self.strength * strength)

    def then(self, other: "ColourMap") -> Self:
        """This map followed by `other`, with this one's interpolation. Only a blended part is resampled."""
        return replace(self, stages=(*self._plain_stages(), *other._plain_stages()), strength=1.0)

    def using(self, interpolation: Interpolation) -> Self:
        return replace(self, interpolation=interpolation)

    @property
    def domain(self) -> list[list[float]]:
        """The lowest and the highest input colour. Others are clamped to them."""
        return [np.broadcast_to(bound, 3).tolist() for bound in (self.stages[0].low, self.stages[0].high)]

    @property
    def size(self) -> int:
        """Points per axis for one cube to stand for this map: a plain cube's own, otherwise at least 65."""
        sizes = [len(stage.table) for stage in self.stages if stage.table.ndim == 4]
        if len(self.stages) == 1 and sizes and self.domain == [[0, 0, 0], [1, 1, 1]]:
            return sizes[0]
        return max([65, *sizes])

    def sample(self, size: int | None = None) -> np.ndarray:
        """The map over the unit cube: (size, size, size, 3) float32, axes [b, g, r, channel]."""
        size = self.size if size is None else size
        check_size(size)
        return self.apply(lattice(size))

    def resample(self, size: int | None = None) -> Self:
        """The same map as one plain cube."""
        return replace(self, stages=(Stage(self.sample(size)),), strength=1.0)

    def _plain_stages(self) -> tuple[Stage, ...]:
        return self.stages if self.strength == 1 else self.resample().stages
