"""Noise and detail, apart from taste in exposure: scores after one colour map has been fitted for the whole clip."""

import itertools
from abc import abstractmethod
from collections.abc import Iterator

import torch
from torch import Tensor

from lutbench.metrics.base import Metric, NotAvailable, Window, to_bytes

_MOST_BYTES = 2**31


class _Restored(Metric):
    """The map is known only at the clip's end, so the clip is held until then."""

    needs = ("reference",)
    pooling = "clips"
    definition = "after one cubic colour map for each clip"
    _pairs: tuple[Tensor, ...] = ()

    @abstractmethod
    def score(self, errors: Iterator[Tensor]) -> float:
        """From each frame's `(N, 3)` error, in 8-bit codes."""

    def measure(self, window: Window) -> Tensor:
        self._pairs += to_bytes(torch.stack([window.output, window.get("reference")], 1)).cpu().unbind()
        if len(self._pairs) * self._pairs[0].numel() > _MOST_BYTES:
            self._pairs = ()
            raise NotAvailable("the clip is too long to hold in 2 GB")
        return torch.zeros(len(window.output))

    def finish(self) -> float:
        if not self._pairs:
            raise NotAvailable("no frame could be measured")
        ours, theirs = torch.cat([pair[..., ::4, ::4].flatten(2) for pair in self._pairs[::2]], 2).mT
        colour_map = torch.linalg.lstsq(_terms(ours).double(), theirs.double(), rcond=1e-7, driver="gelsd").solution
        pixels = (pair.flatten(2).mT for pair in self._pairs)
        return self.score((_terms(output) @ colour_map.float()).clamp(0, 255) - truth for output, truth in pixels)

    def reset(self) -> None:
        super().reset()
        self._pairs = ()


class RestoredPSNR(_Restored):
    """The mean PSNR of the frames, once the output has been given the reference's colours."""

    key = "restored_psnr"
    higher_is_better = True

    def score(self, errors: Iterator[Tensor]) -> float:
        squares = torch.stack([error.square().mean() for error in errors])
        return float((255**2 / squares).log10().mul(10).clamp(max=100).mean())


class Shimmer(_Restored):
    """The RMS change of that error from frame to frame, in 8-bit codes."""

    key = "shimmer"
    higher_is_better = False

    def score(self, errors: Iterator[Tensor]) -> float:
        squares = [(after - before).square().mean() for before, after in itertools.pairwise(errors)]
        if not squares:
            raise NotAvailable("needs at least 2 frames")
        return float(torch.stack(squares).mean().sqrt())


def _terms(codes: Tensor) -> Tensor:
    x = codes / 255
    return torch.cat([torch.ones_like(x[:, :1]), x, x.sqrt(), x * x, x * x * x, x * x.roll(1, 1)], 1)
