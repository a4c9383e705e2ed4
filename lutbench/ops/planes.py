"""Curves and a 4D LUT straight on a video's 4:2:0 planes, on the CPU."""

import ctypes
from collections.abc import Sequence
from ctypes import c_int64, c_void_p

import cv2
import numpy as np
import torch
from numpy.typing import ArrayLike

from lutbench import native
from lutbench.native import abi
from lutbench.ops.arguments import check_curves, check_lut
from lutbench.ops.tables import Prediction
from lutbench.ops.threads import kernel_threads


class _Job(ctypes.Structure):
    _fields_ = (
        *((name, abi.YUVFrame) for name in ("source", "target")),
        *((name, abi.Plane) for name in ("prior", "means")),
        *((name, c_void_p) for name in ("curves", "table")),
        *((name, c_int64) for name in ("points", "size", "slices", "extrapolate")),
    )


def look_up_planes(
    source: Sequence[np.ndarray],
    to_rgb: ArrayLike,
    target: Sequence[np.ndarray],
    from_rgb: ArrayLike,
    bits: int,
    prediction: Prediction,
    means: np.ndarray | None = None,
) -> None:
    """Fill the `target` planes (Y, U, V) from the `source` ones through one frame's curves, prior and 4D table.

    Args:
        source: uint8 or uint16 codes.
        to_rgb: The `(3, 4)` map from those to RGB in [0, 1].
        target: Codes of `bits` bits, or with 32 bits float32.
        from_rgb: The `(3, 4)` map from RGB to those.
        means: float32 the size of chroma, to fill with the source's mean luma code.
    """
    assert prediction.curves is not None and prediction.prior is not None
    curves, table = (one[:1].detach().float().contiguous() for one in (prediction.curves, prediction.table))
    check_curves(torch.empty(1, 3), curves)
    check_lut(torch.empty(1, 4), table)
    height, width = source[0].shape
    half = (height + 1) // 2, (width + 1) // 2
    prior = cv2.resize(prediction.prior[0, 0, 0].float().numpy(), half[::-1])

    def frame(planes: Sequence[np.ndarray], bits: int, matrix: ArrayLike) -> abi.YUVFrame:
        dtype = {8: np.uint8, 32: np.float32}.get(bits, np.uint16)
        described = (
            _plane(plane, dtype, shape) for plane, shape in zip(planes, [(height, width), half, half], strict=True)
        )
        return abi.YUVFrame((*described,), bits, 0, 0, (*np.ravel(matrix),))

    frames = frame(source, 8 if source[0].itemsize == 1 else 16, to_rgb), frame(target, bits, from_rgb)
    maps = _plane(prior, np.float32, half), abi.Plane() if means is None else _plane(means, np.float32, half)
    sizes = curves.shape[-1], table.shape[-1], table.shape[2], prediction.extrapolate
    job = _Job(*frames, *maps, curves.data_ptr(), table.data_ptr(), *sizes)
    native.call("planes_with_prior", ctypes.byref(job), ctypes.byref(abi.Pool(None, kernel_threads())))


def _plane(array: np.ndarray, dtype: type, shape: tuple[int, int]) -> abi.Plane:
    if (array.dtype, array.shape) != (dtype, shape) or (shape[1] > 1 and array.strides[1] != array.itemsize):
        raise ValueError(f"expected dense rows of {shape} {np.dtype(dtype)}, got {array.shape} {array.dtype}")
    return abi.Plane(array.ctypes.data, *shape, array.strides[0] // array.itemsize)
