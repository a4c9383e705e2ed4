"""Any metric of `torchmetrics.image` that scores a picture, as a lutbench metric."""

import inspect
import re
from typing import Any

import torch
import torchmetrics.image
from torch import Tensor

from lutbench.errors import LutbenchError, unknown
from lutbench.metrics.base import Metric, NotAvailable, Window
from lutbench.metrics.luma import luma_levels

# What tells torchmetrics that frames are in [0, 1]. Left alone, they guess, or assume [-1, 1] or 0 to 255.
_RANGE = {"data_range": 1.0, "normalize": True, "sigma_n_sq": 2 / 255**2}
_NOT_PER_PICTURE = re.compile("Inception|PerceptualPathLength|SpatialDistortionIndex|QualityWithNoReference")


def image_metrics() -> list[str]:
    return torchmetrics.image.__all__


class TorchMetric(Metric):
    """A metric of `torchmetrics.image`, taken on each frame. A config may also name its class directly.

    Args:
        name: Its class, such as VisualInformationFidelity.
        arguments: For its constructor.
        key: The column's name; by default the class's, in lower case with underscores.
    """

    def __init__(self, name: str, arguments: dict[str, Any] | None = None, key: str | None = None) -> None:
        super().__init__()
        if _NOT_PER_PICTURE.search(name):
            raise LutbenchError(f"{name} gives no score for one RGB picture, so it cannot be a lutbench metric")
        if name not in image_metrics():
            raise unknown("torchmetrics image metric", name, image_metrics())
        cls, arguments = getattr(torchmetrics.image, name), arguments or {}
        accepted = inspect.signature(cls.__init__).parameters
        ranges = {
            option: value
            for option, value in _RANGE.items()
            # MS-SSIM's `normalize` is another thing, and is text.
            if option in accepted and not isinstance(accepted[option].default, str)
        }
        try:
            # Each process scores its own clips.
            self.inner = cls(**ranges | arguments, sync_on_compute=False)
        except (TypeError, ValueError, ImportError, OSError) as error:
            raise LutbenchError(f"{name}: {error}") from error
        self.key = key or re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
        # torchmetrics lets only a class set a direction, and has this distortion's the wrong way round.
        vars(self)["higher_is_better"] = cls.higher_is_better and name != "SpectralDistortionIndex"
        self.needs = ("reference",) if len(inspect.signature(self.inner.update).parameters) > 1 else ()
        self.definition = ", ".join([f"torchmetrics {name}", *(f"{k}={v}" for k, v in sorted(arguments.items()))])
        self._grey = name == "PeakSignalNoiseRatioWithBlockedEffect"

    def measure(self, window: Window) -> Tensor:
        clips = [window.output, *map(window.get, self.needs)]
        if self._grey:
            clips = [luma_levels(frames)[:, None] / 255 for frames in clips]
        values = []
        for frames in zip(*clips, strict=True):
            self.inner.reset()
            try:
                self.inner.update(*(frame[None] for frame in frames))
                values.append(self.inner.compute().float().mean())
            except ValueError as error:  # How they refuse a picture that is too small.
                raise NotAvailable(str(error)) from error
        return torch.stack(values)
