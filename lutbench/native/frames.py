"""LUT files on NumPy frames, RGB or YUV planes, through the compiled kernels."""

import ctypes
import threading
from collections.abc import Callable, Hashable, Sequence
from ctypes import byref
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lutbench import native
from lutbench.native import abi

# Baking costs as much as looking up this many pixels, so it starts once that many have been looked up.
BAKE_AFTER = 2**24
# A folded cube takes 48 bytes a point, and its 16 bits leave four to spare for rounding.
FOLD_SIZE, FOLD_BITS = 65, 12
RGB_TYPES = {np.dtype(name): abi.TYPES[name] for name in ("uint8", "uint16", "float16", "float32")}
# Whether chroma lies on the first of its two luma samples, across and down.
SITINGS = {"left": (True, False), "center": (False, False), "topleft": (True, True)}

# Curves (K, 3) or a cube (D, D, D, 3), then the lowest and the highest input colour.
BoundedTable = tuple[np.ndarray, ArrayLike, ArrayLike]


class YUVFormat(NamedTuple):
    """`to_rgb` (3, 4) maps the code values (Y, U, V, 1) to RGB in [0, 1]; `siting` is one of `SITINGS`."""

    to_rgb: ArrayLike
    bits: int = 8
    siting: str = "left"

    @property
    def from_rgb(self) -> np.ndarray:
        """The (3, 4) map from (R, G, B, 1) to code values."""
        return np.linalg.inv(np.vstack([self.to_rgb, [0, 0, 0, 1]]))[:3]


class Lookup:
    """Stages applied in turn, then blended with the input by `strength`. Threads may share one.

    Keep it between frames: after `BAKE_AFTER` 8-bit pixels it tabulates every colour, which gives the same
    results faster. `threads` defaults to every core that the process may use.
    """

    def __init__(self, stages: Sequence[BoundedTable], *, tetrahedral: bool = False, strength: float = 1.0):
        self._tables = [_pack(table) for table, _, _ in stages]
        described = (abi.Stage * len(stages))(*map(_describe_stage, stages, self._tables))
        self._chain = abi.Chain(described, len(stages), bool(tetrahedral), strength)
        self._rgb, self._yuv = _Baker("rgb"), _Baker("yuv")
        self._stages = stages
        self._last_folded: tuple[Hashable, ctypes.c_void_p | None] = None, None

    def rgb(self, pixels: np.ndarray, out: np.ndarray | None = None, *, threads: int | None = None) -> np.ndarray:
        """Look up (..., 3) pixels of any of `RGB_TYPES` and any strides. Integer output is clipped and rounded.

        `out` has the same shape and any of those types, and may be `pixels` itself.
        """
        if out is None:
            out = np.empty(pixels.shape, pixels.dtype)
        _check_rgb(pixels, out)
        if out.size == 0:
            return out
        if not _is_addressable(out):
            out[...] = self.rgb(pixels, np.empty(out.shape, out.dtype), threads=threads)
            return out
        if not _is_addressable(pixels) or _overlap_askew(pixels, out):
            pixels = pixels.copy()

        chain, pool, count, baked = byref(self._chain), _pool(threads), out.size // 3, None
        if pixels.dtype == out.dtype == np.uint8:
            baked = self._rgb.table(None, count, None, lambda table: native.call("bake_rgb", chain, table, pool))
        native.call("rgb", chain, baked, _view(pixels), _view(out), ctypes.c_int64(count), pool)
        return out

    def yuv(
        self,
        planes: Sequence[np.ndarray],
        out: Sequence[np.ndarray],
        source: YUVFormat,
        target: YUVFormat | None = None,
        *,
        threads: int | None = None,
        upcoming: int | None = None,
    ) -> None:
        """Look up the planes (Y, U, V) into `out`: uint8 at 8 bits, else uint16.

        Each chroma axis is whole, or halved and rounded up. `out` may differ from `planes` in that and in format.
        `upcoming`, if known, is how many pixels will follow this frame: it then decides whether to bake.
        """
        target = source if target is None else target
        _check_yuv(planes, source)
        _check_yuv(out, target)
        if out[0].shape != planes[0].shape or not all(plane.flags.writeable for plane in out):
            raise ValueError(f"the output must be writeable, with a luma plane of {planes[0].shape}")
        if out[0].size == 0:
            return
        inputs = [p if _has_rows(p) and not _overlap(p, *out) else p.copy() for p in planes]
        outputs = [p if _has_rows(p) else np.empty(p.shape, p.dtype) for p in out]
        read, written = _frame(inputs, source, source.to_rgb), _frame(outputs, target, target.from_rgb)

        chain, frames, pool, baked = byref(self._chain), (byref(read), byref(written)), _pool(threads), None
        if source.bits == target.bits == 8:
            baked = self._yuv.table(
                (bytes(read.matrix), bytes(written.matrix)),
                out[0].size,
                upcoming,
                lambda table: native.call("bake_yuv", chain, table, *frames, pool),
            )
        else:
            baked = self._folded(target.from_rgb, target.bits)
        native.call("yuv", chain, baked, *frames, pool)
        for plane, result in zip(out, outputs, strict=True):
            if plane is not result:
                plane[...] = result

    def _folded(self, from_rgb: np.ndarray, bits: int) -> ctypes.c_void_p | None:
        """The last stage as the target's codes, if the kernel may use that in its place. It is kept for a format."""
        form, table = self._last_folded
        if form != (from_rgb.tobytes(), bits):
            table = _fold(self._stages[-1], from_rgb, bits) if self._chain.strength == 1 else None
            self._last_folded = (from_rgb.tobytes(), bits), table
        return table


class _Baker:
    """Counts the pixels of the latest format, and holds its table once they have paid for one."""

    def __init__(self, kind: str):
        self._kind = kind
        self._lock = threading.Lock()
        self._format: Hashable = None
        self._pixels = 0
        self._table: ctypes.c_void_p | None = None

    def table(
        self, form: Hashable, pixels: int, upcoming: int | None, bake: Callable[[Any], None]
    ) -> ctypes.c_void_p | None:
        with self._lock:
            if form != self._format:
                self._format, self._pixels, self._table = form, 0, None
            if self._table is None and (self._pixels if upcoming is None else upcoming) >= BAKE_AFTER:
                size = getattr(native.library(), f"lutbench_baked_{self._kind}_bytes")()
                # The pointer keeps its array alive.
                table = _aligned(size).ctypes.data_as(ctypes.c_void_p)
                bake(table)
                self._table = table
            self._pixels += pixels
            return self._table


def _aligned(size: int) -> np.ndarray:
    """Bytes that start on a cache line."""
    memory = np.empty(size + 64, np.uint8)
    return memory[-memory.ctypes.data % 64 :][:size]


def _pack(table: np.ndarray) -> np.ndarray:
    size = len(table)
    if table.shape not in ((size, 3), (size, size, size, 3)) or not 2 <= table.size // 3 <= abi.MAX_ENTRIES:
        raise ValueError(f"a stage is (K, 3) or (D, D, D, 3) with 2 or more points an axis, not {table.shape}")
    if table.ndim == 2:
        return np.array(table.T, np.float32, order="C")
    packed = _aligned(16 * size**3).view(np.float32).reshape(size, size, size, 4)
    packed[..., :3], packed[..., 3] = table, 0
    return packed


def _fold(stage: BoundedTable, from_rgb: np.ndarray, bits: int) -> ctypes.c_void_p | None:
    """The folded table of ext/cpu/yuv.h. Only a cube whose colours need no clipping commutes with the matrix."""
    table, low, high = stage
    if table.ndim != 4 or len(table) > FOLD_SIZE or bits > FOLD_BITS or np.any(low) or np.any(np.not_equal(high, 1)):
        return None
    codes = (table @ from_rgb[:, :3].T + from_rgb[:, 3]) * 2 ** (16 - bits) + 0.5
    if not (abs(table - 0.5).max() < 0.5 + 1e-6 and codes.min() >= 0 and codes.max() < 2**16):
        return None
    size, padded = len(table), np.pad(np.moveaxis(codes.astype(np.uint16), -1, 0), [(0, 0), *[(0, 1)] * 3])
    folded = _aligned(48 * size**3).view(np.uint16).reshape(3, size, size, size, 2, 2, 2)
    for b, g, r in np.ndindex(2, 2, 2):
        folded[..., b, g, r] = padded[:, b : b + size, g : g + size, r : r + size]
    return folded.ctypes.data_as(ctypes.c_void_p)


def _describe_stage(stage: BoundedTable, packed: np.ndarray) -> abi.Stage:
    low, high = (np.broadcast_to(np.asarray(bound, float), 3) for bound in stage[1:])
    if not (low < high).all():
        raise ValueError(f"a stage's domain must rise, not run from {low} to {high}")
    return abi.Stage(packed.ctypes.data, packed.ndim - 1, len(stage[0]), (*low,), (*1 / (high - low),))


def _pool(threads: int | None) -> Any:
    return byref(abi.Pool(None, native.cores() if threads is None else max(1, threads)))


def _check_rgb(pixels: np.ndarray, out: np.ndarray) -> None:
    if pixels.dtype not in RGB_TYPES or out.dtype not in RGB_TYPES:
        raise TypeError(f"pixels are {', '.join(map(str, RGB_TYPES))}, not {pixels.dtype} to {out.dtype}")
    if pixels.shape[-1:] != (3,):
        raise ValueError(f"pixels are (..., 3), not {pixels.shape}")
    if out.shape != pixels.shape or not out.flags.writeable:
        raise ValueError(f"the output must be writeable and of shape {pixels.shape}")


def _strides(array: np.ndarray) -> tuple[int, ...]:
    return tuple(stride // array.itemsize for stride in array.strides)


def _layout(pixels: np.ndarray) -> tuple[int, ...]:
    return abi.pixel_layout(pixels.shape[:-1], _strides(pixels)[:-1]) or ()


def _is_addressable(pixels: np.ndarray) -> bool:
    return pixels.flags.aligned and bool(_layout(pixels))


def _overlap(array: np.ndarray, *others: np.ndarray) -> bool:
    return any(np.may_share_memory(array, other) for other in others)


def _overlap_askew(pixels: np.ndarray, out: np.ndarray) -> bool:
    """Whether writing one pixel might change another that has yet to be read."""
    return _overlap(pixels, out) and pixels.__array_interface__ != out.__array_interface__


def _view(pixels: np.ndarray) -> Any:
    return byref(abi.View(pixels.ctypes.data, RGB_TYPES[pixels.dtype], 0, _strides(pixels)[-1], *_layout(pixels)))


def _check_yuv(planes: Sequence[np.ndarray], form: YUVFormat) -> None:
    if not 8 <= form.bits <= 16 or form.siting not in SITINGS or np.shape(form.to_rgb) != (3, 4):
        raise ValueError(f"a YUV format has a 3x4 matrix, 8 to 16 bits and a siting in {list(SITINGS)}")
    dtype = np.dtype(np.uint8 if form.bits == 8 else np.uint16)
    if len(planes) != 3 or any(plane.ndim != 2 or plane.dtype != dtype for plane in planes):
        raise TypeError(f"{form.bits}-bit YUV is three 2D planes of {dtype}")
    y, u, v = (plane.shape for plane in planes)
    if u != v or any(chroma not in (luma, (luma + 1) // 2) for luma, chroma in zip(y, u, strict=True)):
        raise ValueError(f"chroma planes of {u} and {v} are not whole or halved luma, {y}")


def _has_rows(plane: np.ndarray) -> bool:
    return plane.flags.aligned and plane.strides[1] == plane.itemsize


def _frame(planes: Sequence[np.ndarray], form: YUVFormat, matrix: ArrayLike) -> abi.YUVFrame:
    described = tuple(abi.Plane(plane.ctypes.data, *plane.shape, _strides(plane)[0]) for plane in planes)
    return abi.YUVFrame(described, form.bits, *SITINGS[form.siting], (*np.ravel(matrix),))
