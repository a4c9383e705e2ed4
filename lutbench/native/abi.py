"""The structures of ext/abi.h, which documents their fields."""

import ctypes
import functools
from collections.abc import Sequence
from ctypes import c_float, c_int64, c_void_p
from typing import Any

VERSION = 2
TYPES = {"uint8": 0, "uint16": 1, "float16": 2, "bfloat16": 3, "float32": 4, "float64": 5}
# Offsets into a table are 32-bit.
MAX_ENTRIES = 2**29


def _fields(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class View(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        *_fields(c_int64, "type sample_stride channel_stride rows columns"),
        *_fields(c_int64, "plane_stride row_stride column_stride"),
    )


class Job(ctypes.Structure):
    _fields_ = (
        *_fields(View, "x y grad_x"),
        *_fields(c_void_p, "table grad_table"),
        *_fields(c_int64, "samples pixels tables axes size slices extrapolate"),
    )


class Pool(ctypes.Structure):
    _fields_ = (("parallel_for", c_void_p), ("threads", c_int64))


class Stage(ctypes.Structure):
    _fields_ = (("table", c_void_p), *_fields(c_int64, "axes size"), *_fields(c_float * 3, "low scale"))


class Chain(ctypes.Structure):
    _fields_ = (
        ("stages", ctypes.POINTER(Stage)),
        *_fields(c_int64, "count tetrahedral"),
        ("strength", c_float),
    )


class Plane(ctypes.Structure):
    _fields_ = (("data", c_void_p), *_fields(c_int64, "height width row_stride"))


class YUVFrame(ctypes.Structure):
    _fields_ = (
        ("planes", Plane * 3),
        *_fields(c_int64, "bits cosited_x cosited_y"),
        ("matrix", c_float * 12),
    )


@functools.lru_cache(maxsize=256)
def pixel_layout(shape: Sequence[int], strides: Sequence[int]) -> tuple[int, ...] | None:
    """A view's fields from `rows` on, for pixel axes of any number; None if they do not merge into three."""
    axes: list[tuple[int, int]] = []
    for size, stride in zip(shape, strides, strict=True):
        if axes and axes[-1][1] == size * stride:
            axes[-1] = (axes[-1][0] * size, stride)
        elif size != 1:
            axes.append((size, stride))
    if len(axes) > 3:
        return None
    planes, rows, columns = [(1, 0)] * (3 - len(axes)) + axes
    return rows[0], columns[0], planes[1], rows[1], columns[1]
