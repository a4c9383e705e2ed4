"""Trilinear and quadrilinear interpolation, compiled and in stock torch operators."""

from torch import Tensor

from lutbench import ops
from lutbench.interpolators.base import Interpolator


class CompiledInterpolator(Interpolator):
    """Trilinear or quadrilinear lookup in the compiled kernels, or in torch where they were not built."""

    fusable = True

    def forward(self, x: Tensor, table: Tensor, extrapolate: bool = False) -> Tensor:
        return ops.apply_lut(x, table, extrapolate=extrapolate)

    def backend(self, device: str) -> str:
        return ops.backend(device)


class TorchInterpolator(Interpolator):
    """The same lookup in stock torch operators: slower, but it runs anywhere and exports to ONNX."""

    def forward(self, x: Tensor, table: Tensor, extrapolate: bool = False) -> Tensor:
        return ops.apply_lut_torch(x, table, extrapolate=extrapolate)

    def curves(self, x: Tensor, curves: Tensor) -> Tensor:
        return ops.apply_curves_torch(x, curves)

    def backend(self, device: str) -> str:
        return "torch"
