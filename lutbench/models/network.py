"""The pipeline that every model shares: generator, prior, interpolator, denoiser."""

import dataclasses

import torch
from torch import Tensor, nn

from lutbench import native
from lutbench.denoisers import Denoiser
from lutbench.denoisers.base import RecurrentDenoiser
from lutbench.errors import LutbenchError
from lutbench.generators import Generator, Prediction
from lutbench.interpolators import CompiledInterpolator, Interpolator
from lutbench.ops.resampling import resample, shrink
from lutbench.priors import Prior


class LUTNetwork(nn.Module):
    """A plain network, free of Lightning. Frames are `(B, 3, T, H, W)` RGB in [0, 1], of any size and length.

    `predict` runs once per clip and may look at a thumbnail; `look_up` and `denoise` run at full size.
    """

    #: Frames per clip in training. Other lengths would meet untrained temporal taps, so inference uses this.
    clip_length: Tensor

    def __init__(
        self,
        generator: Generator,
        prior: Prior | None = None,
        interpolator: Interpolator | None = None,
        denoiser: Denoiser | None = None,
    ) -> None:
        super().__init__()
        self.generator, self.prior, self.denoiser = generator, prior, denoiser
        self.interpolator = interpolator or CompiledInterpolator()
        self.register_buffer("clip_length", torch.tensor(1))

    def forward(self, frames: Tensor, style: Tensor | None = None) -> Tensor:
        """The whole pipeline on one clip per sample, or on `(B, 3, H, W)` photos."""
        if frames.ndim == 4:
            return self(frames[:, :, None], style)[:, :, 0]
        return self.denoise(self.look_up(frames, self.predict(frames, style)), frames)

    def predict(self, frames: Tensor, style: Tensor | None = None) -> Prediction:
        """The LUT, and for a 4D one its prior, from whole frames or thumbnails of them."""
        side = self.generator.thumbnail
        if side is not None and frames.shape[-2:] != (side, side):
            frames = shrink(frames, side)
        return self.add_prior(frames, self.generator(frames, style))

    def add_prior(self, frames: Tensor, prediction: Prediction) -> Prediction:
        """Complete what the generator made of `frames`."""
        if (prediction.table.ndim == 6) != (self.prior is not None):
            need = "a 4D LUT, which needs a" if self.prior is None else "a 3D LUT, which takes no"
            raise LutbenchError(f"{type(self.generator).__name__} predicts {need} model.prior")
        if self.prior is None:
            return prediction
        return dataclasses.replace(prediction, prior=self.prior(frames, prediction))

    def look_up(self, frames: Tensor, prediction: Prediction, box: Tensor | None = None) -> Tensor:
        """Map frames through a prediction; the result is not clamped.

        If `frames` is a crop, `box`, `(B, 4)`, is its top, left, bottom and right as fractions of the frame.
        """
        x = frames
        if prediction.curves is not None:
            x = self.interpolator.curves(x, prediction.curves)
        if prediction.vertices is not None:
            x = _grid_coordinates(x, prediction.vertices)
        if prediction.prior is not None:
            prior = resample(prediction.prior, (x.shape[-2], x.shape[-1]), box)
            x = torch.cat([x, prior.expand(len(x), 1, x.shape[2], -1, -1)], 1)
        return self.interpolator(x, prediction.table, prediction.extrapolate)

    def fuses(self, prediction: Prediction) -> bool:
        """Whether its lookup is curves and then a 4D LUT, which the CPU's kernels do in one pass."""
        shaped = prediction.curves is not None and prediction.prior is not None and prediction.vertices is None
        return shaped and self.interpolator.fusable and prediction.table.is_cpu and native.available()

    def denoise(self, looked_up: Tensor, frames: Tensor, motion: Tensor | None = None) -> Tensor:
        """Clamp and clean the result of `look_up`. With no denoiser it is returned as it is.

        `motion` is for a recurrent denoiser, which otherwise measures it on `frames`.
        """
        if self.denoiser is None:
            return looked_up
        known = [motion] if isinstance(self.denoiser, RecurrentDenoiser) else []
        return self.denoiser(looked_up.clamp(0, 1), frames, *known).float()


def _grid_coordinates(x: Tensor, vertices: Tensor) -> Tensor:
    """Where colours fall on a non-uniform grid, found by binary search, as coordinates on a uniform one."""
    values = x.flatten(2).clamp(0, 1).contiguous()
    vertices = vertices.to(values.dtype).expand(len(x), -1, -1).contiguous()
    cells = vertices.shape[-1] - 1
    cell = (torch.searchsorted(vertices.detach(), values.detach(), right=True) - 1).clamp(0, cells - 1)
    start, span = vertices.gather(2, cell), vertices.diff().clamp(min=1e-8).gather(2, cell)
    return ((cell + (values - start) / span) / cells).view(x.shape)
