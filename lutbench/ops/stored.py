"""Inference on the CPU straight from and to stored frames. Whole frames of floats would take most of its time.

Pixels are `(1, 3, T, H, W)` tensors of integer codes, bfloat16 or float32, with any strides.
"""

import ctypes
import math

import numpy as np
import torch
from torch import Tensor

from lutbench import native
from lutbench.native import abi
from lutbench.ops import launch
from lutbench.ops.arguments import check_curves, check_lut
from lutbench.ops.resampling import resample
from lutbench.ops.tables import Prediction


def as_pixels(frames: np.ndarray) -> Tensor:
    """`(T, H, W, 3)` frames, sharing their memory."""
    return torch.from_numpy(frames).movedim(-1, 0)[None]


def look_up(x: Tensor, y: Tensor, prediction: Prediction, box: Tensor) -> None:
    """Fill `y` from `x`, which is this `box` of a frame, through curves and then a 4D LUT, clamped to [0, 1]."""
    assert prediction.curves is not None and prediction.prior is not None
    curves, lut = (table.float().contiguous() for table in (prediction.curves, prediction.table))
    prior = resample(prediction.prior, (x.shape[-2], x.shape[-1]), box).expand(1, 1, *x.shape[2:])
    check_curves(x.new_empty(1, 3, dtype=torch.float32), curves)
    check_lut(x.new_empty(1, 4, dtype=torch.float32), lut)
    job = launch.describe(x, y.expand_as(x), lut, prediction.extrapolate)
    stage = abi.Stage(curves.data_ptr(), 1, curves.shape[-1])
    native.call("with_prior", *map(ctypes.byref, (job, stage, launch.view(prior), launch.pool())))


def convert(x: Tensor, y: Tensor) -> None:
    """Fill `y` with the values of `x`; codes are rounded and clipped."""
    views, pixels = map(ctypes.byref, (launch.view(x.expand_as(y)), launch.view(y))), math.prod(y.shape[2:])
    native.call("convert", *views, ctypes.c_int64(pixels), ctypes.byref(launch.pool()))
