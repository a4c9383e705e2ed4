"""The base class of interpolators."""

from abc import ABC, abstractmethod
from typing import Any

from torch import Tensor, nn

from lutbench import ops
from lutbench.registry import Plugin


class Interpolator(nn.Module, Plugin, ABC):
    """Looks colours up in a table."""

    kind = "interpolators"

    #: Whether it is the plain linear lookup, so that inference may use kernels that fuse it with other steps.
    #: A subclass that changes the lookup does not inherit it.
    fusable: bool = False

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "fusable" not in vars(cls) and {"forward", "curves"} & vars(cls).keys():
            cls.fusable = False

    @abstractmethod
    def forward(self, x: Tensor, table: Tensor, extrapolate: bool = False) -> Tensor:
        """Takes and returns what `lutbench.ops.apply_lut` does.

        `x` is `(B, 3, ...)` with `table` `(B or 1, 3, D, D, D)`, or `(B, 4, ...)` with `table`
        `(B or 1, 3, E, D, D, D)`; the grid spans [0, 1]. Returns `(B, 3, ...)`.
        """

    def curves(self, x: Tensor, curves: Tensor) -> Tensor:
        """Pass `(B, 3, ...)` colours through per-channel 1D LUTs, `(B or 1, 3, K)`."""
        return ops.apply_curves(x, curves)

    def backend(self, device: str) -> str:
        """What runs the lookup on this kind of device, for result files."""
        return type(self).__name__
