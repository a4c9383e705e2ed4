"""The order in which steps run and the memory that they use, as the kernel takes them."""

import ctypes
import itertools
import weakref
from collections.abc import Sequence
from ctypes import c_float, c_int64, c_void_p
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lutbench import native
from lutbench.native import abi
from lutbench.ops.rows.graph import Blocks, Lowering, Step
from lutbench.ops.threads import kernel_threads

_RUN, _MOST_CHANNELS = 96, 256  # as in ext/cpu/enhance/
_MARGIN = 16  # floats: a cache line, which holds the padding
_LEAST_BAND = 48  # rows; each band repeats some of its neighbours' work


class _Step(ctypes.Structure):
    _fields_ = (
        *((name, c_int64) for name in ("operation", "first", "inputs", "outputs", "plane")),
        *((name, c_void_p) for name in ("weight", "bias")),
        *((name, c_float) for name in "pq"),
    )


class _Program(ctypes.Structure):
    _fields_ = (
        *((name, c_void_p) for name in ("passes", "steps", "channels", "planes", "memory")),
        *((name, c_int64) for name in ("pass_count", "height", "width", "bands", "band_floats")),
    )


class _Schedule:
    """For one module on frames of one width. It points at the module's own weights."""

    def __init__(self, steps: list[Step], width: int, bands: int) -> None:
        steps = sorted(steps, key=lambda step: (step.lag, -step.scale))
        self.coarsest = max(step.scale for step in steps)
        groups = [list(group) for _, group in itertools.groupby(steps, lambda step: (step.lag, step.scale))]
        firsts = itertools.accumulate(map(len, groups), initial=0)
        passes = [
            (first, len(group), group[0].lag, group[0].scale) for first, group in zip(firsts, groups, strict=False)
        ]
        self.passes = np.array(passes, np.int64)

        places, floats = _place(groups, width)
        channels: list[tuple[int, int, int]] = []
        self.steps = (_Step * len(steps))()
        for index, step in enumerate(steps):
            tensors = (None, None) if step.layer is None else (step.layer.weight, step.layer.bias)
            if max(len(step.inputs), step.outputs) > _MOST_CHANNELS or not all(map(_is_plain, tensors)):
                raise NotImplementedError("layers that run by rows are narrow, with contiguous float32 weights")
            counts = len(channels), len(step.inputs), step.outputs, step.plane
            addresses = (None if tensor is None else tensor.data_ptr() for tensor in tensors)
            self.steps[index] = _Step(step.operation, *counts, *addresses, step.p, step.q)
            channels += [places[source][number] for source, number in step.inputs] + places[step]
        self.channels = np.array(channels, np.int64)
        self.memory = torch.zeros(bands, floats)


def _place(passes: list[list[Step]], width: int) -> tuple[dict[Step, list[tuple[int, int, int]]], int]:
    """Each channel's offset, row stride and rows, and the floats in all. What only one pass uses is a single run."""
    rows = dict.fromkeys(itertools.chain(*passes), 0)
    for step in rows:
        for source, _ in step.inputs:
            if (source.lag, source.scale) != (step.lag, step.scale):
                rows[source] = max(rows[source], (step.lag - source.lag) // source.scale + 2)
    run, start = _RUN + _MARGIN, _RUN + 3 * _MARGIN  # The first floats stay zero.
    end = start + run * max(sum(step.outputs for step in steps if not rows[step]) for steps in passes) + _MARGIN
    places = {}
    for steps in passes:
        spare = start
        for step in steps:
            if rows[step]:
                length = width // step.scale + -(width // step.scale) % _RUN + 3 * _MARGIN
                places[step] = [(end + length * c, length * step.outputs, rows[step]) for c in range(step.outputs)]
                end += length * step.outputs * rows[step]
            else:
                places[step] = [(spare + run * c, 0, 0) for c in range(step.outputs)]
                spare += run * step.outputs
    return places, end


def _is_plain(tensor: Tensor | None) -> bool:
    return tensor is None or (tensor.is_cpu and tensor.dtype == torch.float32 and tensor.is_contiguous())


# Idle schedules by module, so that threads which share a module never share a schedule's memory.
_idle: weakref.WeakKeyDictionary[nn.Module, tuple[Any, _Schedule]] = weakref.WeakKeyDictionary()


def run_by_rows(
    module: nn.Module, inputs: Sequence[Sequence[Blocks]], outputs: Sequence[Sequence[Blocks]], motion: Tensor
) -> None:
    """Fill the planes of `outputs` with `module(*inputs)`, each argument and result being a list of planes.

    Inputs that are too small repeat their edges. `motion`, `(h, w, 2)`, is right and down in quarters of a square.
    The module may use 1x1, depthwise 3x3 and strided 2x2 convolutions, nearest doubling, slices and joins of channels,
    arithmetic, relu, clamp, abs, softsign and sigmoid. The inputs of a 1x1 or 2x2 convolution are held in 16 bits,
    between plus and minus its attribute `input_range`, which is 32 by default.
    """
    sizes = {tuple(side / blocks.side for side in blocks.plane.shape) for blocks in itertools.chain(*outputs)}
    height, width = map(int, sizes.pop())
    bands = max(1, min(kernel_threads(), height // _LEAST_BAND))
    every = list(itertools.chain(*inputs, *outputs))
    weights = [tensor.data_ptr() for tensor in itertools.chain(module.parameters(), module.buffers())]
    key = width, bands, weights, [blocks[1:] for blocks in every]
    known, schedule = _idle.pop(module, (None, None))
    if schedule is None or known != key:
        schedule = _Schedule(Lowering(module, inputs, outputs).steps, width, bands)
    if sizes or height % schedule.coarsest or width % schedule.coarsest:
        raise ValueError(f"the outputs must have one size, in squares a multiple of {schedule.coarsest}")

    planes = [motion, *(blocks.plane for blocks in every)]
    if not all(_is_plain(plane) and plane.numel() for plane in planes) or motion.shape[2:] != (2,):
        raise ValueError("planes are contiguous float32 on the CPU, and motion is (h, w, 2)")
    described = (abi.Plane * len(planes))(
        *(abi.Plane(one.data_ptr(), *one.shape[:2], one[0].numel()) for one in planes)
    )
    addresses = schedule.passes.ctypes.data, ctypes.addressof(schedule.steps), schedule.channels.ctypes.data
    counts = len(schedule.passes), height, width, *schedule.memory.shape
    program = _Program(*addresses, ctypes.addressof(described), schedule.memory.data_ptr(), *counts)
    # Not torch's threads: they spin when their work is done, on cores that a video's codecs need.
    native.call("rows", ctypes.byref(program), ctypes.byref(abi.Pool(None, bands)))
    _idle[module] = key, schedule
