"""What a metric is given, and what it must provide."""

import copy
import math
import warnings
import zlib
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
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
    #: `(H, W)` booleans, if the files have transparent pixels. Those then hold copies of visible ones.
    visible: Tensor | None = None

    def get(self, name: str) -> Tensor:
        """A field that must be present."""
        frames = getattr(self, name)
        if frames is None:
            raise NotAvailable(f"needs a {name}")
        return frames

    def check(self, clip: str) -> None:
        """Refuse frames that do not belong together."""
        output = self.output
        if output.ndim != 4 or output.shape[1] != 3 or not output.is_floating_point():
            raise LutbenchError(f"{clip}: expected (T, 3, H, W) floats, got {tuple(output.shape)} {output.dtype}")
        for role, other in {"reference": self.reference, "source": self.source}.items():
            if other is not None and len(other) != len(output):
                raise LutbenchError(f"{clip}: the output has {len(output)} frames, the {role} {len(other)}")
            if other is not None and other.shape != output.shape:
                raise LutbenchError(f"{clip}: the output is {size_of(output)}, the {role} {size_of(other)}")

    def pixels(self, frames: Tensor) -> Tensor:
        """The visible pixels of `(..., H, W)`, as `(..., N)`."""
        return frames.flatten(-2) if self.visible is None else frames[..., self.visible]

    @property
    def is_finite(self) -> bool:
        return bool(self.output.sum(dtype=torch.float32).isfinite())

    @cached_property
    def in_bytes(self) -> "Window":
        """The window with output and reference as an 8-bit file would hold them, as uint8."""
        return self.converted(to_bytes)

    @cached_property
    def rounded(self) -> "Window":
        """The same values as floats in [0, 1]."""
        return self.in_bytes.converted(lambda frames: frames.float().div_(255))

    def converted(self, convert: Callable[[Tensor], Tensor]) -> "Window":
        """The window with `convert` applied to its output and reference."""
        reference = None if self.reference is None else convert(self.reference)
        return replace(self, output=convert(self.output), reference=reference)


@dataclass(frozen=True)
class Score:
    """One metric on one clip: a value and its weight in the overall mean, or None and the reason."""

    value: float | None
    weight: float = 0
    reason: str | None = None
    details: dict[str, float] = field(default_factory=dict)


def size_of(frames: Tensor) -> str:
    return f"{frames.shape[-1]}x{frames.shape[-2]}"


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
    Each is also an ordinary torchmetrics metric: see `update`.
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

    #: The sum and the number of the values measured on the current clip.
    total: float = 0
    count: int = 0
    _reason: str | None = None
    _why_empty = "no frame could be measured"

    def __init__(self) -> None:
        super().__init__()
        # MetricCollection merges metrics whose states have equal names and values, so each variant has its own name.
        self._sums = f"sums_{zlib.crc32(repr((type(self), self._call)).encode())}"
        self.add_state(self._sums, torch.zeros(2, dtype=torch.float64), dist_reduce_fx="sum")

    def __init_subclass__(cls) -> None:
        for name in {"update", "compute"}.intersection(vars(cls)):
            raise TypeError(
                f"{cls.__name__} overrides {name}: define measure, and finish for a score other than the mean"
            )

    @classmethod
    def adapt(cls, name: str, arguments: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        if name.startswith("torchmetrics."):
            return "TorchMetric", {"name": name.rpartition(".")[2], "arguments": arguments}
        return name, arguments

    @abstractmethod
    def measure(self, window: Window) -> Tensor:
        """One value per frame, `(T,)`, or fewer. Raise `NotAvailable` if the clip cannot be scored."""

    def finish(self) -> float:
        """The score of the clip that has been measured."""
        if self.count == 0:
            raise NotAvailable(self._why_empty)
        return self.total / self.count

    def details(self) -> dict[str, float]:
        """Figures to record beside the clip's score, such as the share of pixels that a mask kept."""
        return {}

    def reset(self) -> None:
        super().reset()
        self.total, self.count, self._reason = 0, 0, None

    @torch.no_grad()
    def add(self, window: Window) -> None:
        """Measure the next frames of the current clip."""
        if self._reason is not None:
            return
        try:
            for name in self.needs:
                window.get(name)
            with torch.autocast(window.output.device.type, enabled=False):
                values = self.measure(window.in_bytes if self.takes_bytes else window.rounded)
        except NotAvailable as why:
            self._reason = str(why)
        else:
            self.total += float(values.cpu().double().sum())
            self.count += values.numel()

    def clip_score(self) -> Score:
        """The current clip's score, or the reason that it has none."""
        if self._reason is not None:
            return Score(None, reason=self._reason)
        try:
            value = self.finish()
        except NotAvailable as why:
            return Score(None, reason=str(why), details=self.details())
        if not math.isfinite(value):
            return Score(None, reason=f"came out as {value}")
        return Score(value, max(self.count, 1) if self.pooling == "frames" else 1, details=self.details())

    def update(
        self, preds: Tensor, target: Tensor | None = None, source: Tensor | None = None, style: Tensor | None = None
    ) -> None:
        """Score images `(B, 3, H, W)` or whole clips `(B, 3, T, H, W)`, as floats in [0, 1] or as uint8.

        `style` is `(B, 3, H, W)`. A sample that cannot be scored is left out, with a warning.
        """
        given = {"output": preds, "reference": target, "source": source, "style": style}
        for name, batch in given.items():
            if batch is None and name in self.needs:
                raise LutbenchError(f"{self.key} needs a {'target' if name == 'reference' else name}")
            if batch is not None and (batch.ndim not in (4, 5) or len(batch) != len(preds)):
                raise LutbenchError(f"{self.key}: expected {len(preds)} images or clips, got {tuple(batch.shape)}")
        sums = getattr(self, self._sums)
        for index in range(len(preds)):
            frames = {name: _as_frames(batch[index]) for name, batch in given.items() if batch is not None}
            window = Window(style=frames.pop("style", [None])[0], **frames)
            window.check(self.key)
            # A copy takes the reset between clips, which would clear the sums here. It shares any network.
            clip = copy.copy(self)
            clip.reset()
            clip.add(window)
            score = clip.clip_score() if window.is_finite else Score(math.nan, 1)
            if score.value is None:
                warnings.warn(f"{self.key} leaves out a sample: {score.reason}", stacklevel=2)
            else:
                sums = sums + sums.new_tensor([score.value * score.weight, score.weight])
        setattr(self, self._sums, sums)

    def compute(self) -> Tensor:
        """The score of all that `update` has seen on every process; NaN if nothing could be scored."""
        weighted, weight = getattr(self, self._sums)
        return (weighted / weight).float()


def _as_frames(sample: Tensor) -> Tensor:
    """`(3, H, W)` or `(3, T, H, W)` to `(T, 3, H, W)` float32."""
    frames = sample.detach()[None] if sample.ndim == 3 else sample.detach().transpose(0, 1)
    return frames / 255 if frames.dtype == torch.uint8 else frames.float()
