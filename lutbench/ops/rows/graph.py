"""From a torch module to the operations of ext/cpu/enhance/rows.h."""

import enum
import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor, fx, nn

Operation = enum.IntEnum(
    "Operation",
    "READ READ_MOVED WRITE MIX SPREAD FOLD DOUBLE ADD SUBTRACT MULTIPLY DIVIDE AFFINE CLAMP ABS SOFTSIGN SIGMOID",
    start=0,
)
_BINARY = {
    operator.add: Operation.ADD,
    operator.sub: Operation.SUBTRACT,
    operator.mul: Operation.MULTIPLY,
    operator.truediv: Operation.DIVIDE,
}
_UNARY = {"abs": Operation.ABS, "softsign": Operation.SOFTSIGN, "sigmoid": Operation.SIGMOID}


class Blocks(NamedTuple):
    """A plane of float32 whose squares of `side` x `side` (1, 2 or 4) are the channels of the network's pixels."""

    plane: Tensor
    side: int
    #: Read each square from where the motion says that it was.
    moved: bool = False


@dataclass(eq=False)
class Step:
    operation: Operation
    inputs: list["Channel"]
    outputs: int
    #: How many times as coarse its grid is as the input's, and how many of the input's rows it must wait for.
    scale: int = 1
    lag: int = 0
    plane: int = 0
    layer: nn.Conv2d | None = None
    p: float = 0
    q: float = 0


#: A tensor is a list of these, so slicing and joining tensors costs nothing.
Channel = tuple[Step, int]


class _Tracer(fx.Tracer):
    def is_leaf_module(self, module: nn.Module, name: str) -> bool:
        return isinstance(module, nn.Conv2d)


class Lowering:
    """The steps of a module whose arguments and results are these planes, which are numbered from 1."""

    def __init__(
        self, module: nn.Module, inputs: Sequence[Sequence[Blocks]], outputs: Sequence[Sequence[Blocks]]
    ) -> None:
        self.steps: list[Step] = []
        self._module, self._inputs, self._outputs, self._planes = module, iter(inputs), outputs, 0
        values: dict[fx.Node, Any] = {}
        for node in _Tracer().trace(module).nodes:
            values[node] = self._lower(node, *fx.node.map_arg(node.args, values.__getitem__))

    def _lower(self, node: fx.Node, *args: Any) -> list[Channel]:
        name = getattr(node.target, "__name__", node.target)
        if node.op == "placeholder":
            return [channel for blocks in next(self._inputs) for channel in self._read(blocks)]
        if node.op == "output":
            return self._write(args[0])
        if node.op == "call_module":
            return self._convolve(self._module.get_submodule(str(node.target)), args[0])
        if node.target is torch.cat and args[1] == 1:
            return [channel for part in args[0] for channel in part]
        if node.target is operator.getitem and len(args[1]) == 2 and args[1][0] == slice(None):
            return args[0][args[1][1]]
        if node.target in _BINARY:
            return self._combine(_BINARY[node.target], *args)
        if name == "relu" and (before := node.all_input_nodes[0]).op == "call_module" and len(before.users) == 1:
            args[0][0][0].p = 0
            return args[0]
        if name in ("relu", "clamp"):
            low, high = args[1:] or (0, math.inf)
            return self._add(Operation.CLAMP, args[0], p=low, q=high)
        if name in _UNARY:
            return self._add(_UNARY[name], args[0])
        if name == "interpolate" and (node.kwargs["scale_factor"], node.kwargs["mode"]) == (2, "nearest"):
            return self._add(Operation.DOUBLE, args[0])
        raise NotImplementedError(f"{node.format_node()} cannot run by rows")

    def _add(
        self, operation: Operation, inputs: list[Channel], outputs: int | None = None, **more: Any
    ) -> list[Channel]:
        step = Step(operation, inputs, len(inputs) if outputs is None else outputs, **more)
        if inputs:
            scale, lag = inputs[0][0].scale, max(source.lag for source, _ in inputs)
            step.lag = lag + scale * (operation in (Operation.SPREAD, Operation.FOLD))
            step.scale = {Operation.FOLD: 2 * scale, Operation.DOUBLE: scale // 2}.get(operation, scale)
        self.steps.append(step)
        return [(step, index) for index in range(step.outputs)]

    def _read(self, blocks: Blocks) -> list[Channel]:
        self._planes += 1
        return self._add(
            Operation.READ_MOVED if blocks.moved else Operation.READ, [], blocks.side**2, plane=self._planes
        )

    def _write(self, results: Sequence[list[Channel]]) -> list[Channel]:
        for channels, planes in zip(results, self._outputs, strict=True):
            for blocks in planes:
                self._planes += 1
                self._add(Operation.WRITE, channels[: blocks.side**2], 0, plane=self._planes)
                channels = channels[blocks.side**2 :]
        return []

    def _convolve(self, layer: Any, x: list[Channel]) -> list[Channel]:
        form = (layer.kernel_size, layer.stride, layer.padding, layer.dilation, layer.groups, layer.padding_mode)
        if form == ((3, 3), (1, 1), (1, 1), (1, 1), len(x), "zeros") and layer.out_channels == len(x):
            return self._add(Operation.SPREAD, x, layer=layer, p=-math.inf)
        if form == ((2, 2), (2, 2), (0, 0), (1, 1), 1, "zeros"):
            x = self._add(Operation.FOLD, x, 4 * len(x))
        elif form != ((1, 1), (1, 1), (0, 0), (1, 1), 1, "zeros"):
            raise NotImplementedError(f"{layer} cannot run by rows")
        return self._add(
            Operation.MIX, x, layer.out_channels, layer=layer, p=-math.inf, q=getattr(layer, "input_range", 32)
        )

    def _combine(self, operation: Operation, a: list[Channel], b: list[Channel] | float) -> list[Channel]:
        if isinstance(b, list):
            count = max(len(a), len(b))
            return self._add(operation, a * (count // len(a)) + b * (count // len(b)), count)
        affine = {Operation.ADD: (1, b), Operation.SUBTRACT: (1, -b), Operation.MULTIPLY: (b, 0)}
        p, q = affine.get(operation) or (1 / b, 0)
        return self._add(Operation.AFFINE, a, p=p, q=q)
