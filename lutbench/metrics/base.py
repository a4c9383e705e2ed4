"""What a metric is given, and what it must provide."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Literal

import torch
import torchmetrics
from torch import Tensor

from lutbench.errors import LutbenchError
from lutbench.registry import Plugin


class NotAvailable(LutbenchError):
    """A metric has no value for this clip. The message says why, and is shown in place of a number."""


@dataclass(frozen=True)
class Window:
    """Successive frames of one clip, each `(T, 3, H, W)` in [0, 1]; `style` is one `(3, H, W)` image."""

    output: Tensor
    reference: Tensor | None = None
    source: Tensor | None = None
    style: Tensor | None = None

    def get(self, field: str) -> Tensor:
        """A field that must be present."""
        frames = getattr(self, field)
        if frames is None:
            raise NotAvailable(f"needs a {field}")
        return frames

    @cached_property
    def in_bytes(self) -> "Window":
        """The window with output and reference as an 8-bit file would hold them, as uint8."""
        return self._converted(to_bytes)

    @cached_property
    def rounded(self) -> "Window":
        """The same values as floats in [0, 1]."""
        return self.in_bytes._converted(lambda frames: frames.float().div_(255))

    def _converted(self, convert: Callable[[Tensor], Tensor]) -> "Window":
        reference = None if self.reference is None else convert(self.reference)
        return Window(convert(self.output), reference, self.source, self.style)


def to_bytes(frames: Tensor) -> Tensor:
    """Floats in [0, 1] as the nearest uint8 levels; values outside are clamped."""
    values = frames.detach().float().reshape(-1)
    levels = torch.empty_like(values, dtype=torch.uint8)
    # On a CPU it is quicker to work in pieces that stay in cache.
    piece = 1 << 18 if values.is_cpu else len(values)
    for part, target in zip(values.split(piece), levels.split(piece), strict=True):
        target.copy_(part.clamp(0, 1).mul_(255).add_(0.5))
    return levels.view(frames.shape)


class Metric(torchmetrics.Metric, Plugin):
    """A score for one clip: the mean of whatever `measure` returns, window after window.

    A subclass sets `key` and `higher_is_better`, and defines `measure`. `reset` is called between clips.
    """

    kind = "metrics"
    is_differentiable = False
    full_state_update = False

    #: The column's name, in lower case. Set it per instance if an argument changes what is measured.
    key: str
    #: The fields of `Window` that must be filled besides `output`.
    needs: tuple[str, ...] = ()
    #: Whether the overall score is the mean over all measured frames, or over clips.
    pooling: ClassVar[Literal["frames", "clips"]] = "frames"
    #: Whether `measure` gets the output and reference as uint8, in place of floats rounded to 8 bits.
    takes_bytes: ClassVar[bool] = False
    #: Further keys that `lutbench score --metrics` accepts, with the arguments that give them.
    variants: ClassVar[dict[str, dict[str, Any]]] = {}
    #: The variant in a few words. Results whose definitions differ never share a leaderboard column.
    definition: str = ""

    total: Tensor
    count: Tensor

    def __init__(self) -> None:
        # Each process scores whole clips, and the scores are gathered afterwards.
        super().__init__(sync_on_compute=False)
        self.add_state("total", torch.tensor(0.0, dtype=torch.float64), dist_reduce_fx="sum")
        self.add_state("count", torch.tensor(0), dist_reduce_fx="sum")

    @abstractmethod
    def measure(self, window: Window) -> Tensor:
        """One value per frame, `(T,)`, or fewer. Raise `NotAvailable` if the clip cannot be scored."""

    def update(self, window: Window) -> None:
        for field in self.needs:
            window.get(field)
        values = self.measure(window.in_bytes if self.takes_bytes else window.rounded)
        self.total += values.to(self.total).sum()
        self.count += values.numel()

    def compute(self) -> Tensor:
        if self.count == 0:
            raise NotAvailable("no frame could be measured")
        return self.total / self.count

    def details(self) -> dict[str, float]:
        """Figures to record beside the clip's score, such as the share of pixels that a mask kept."""
        return {}
