"""NLUT as a model plugin."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from lutbench.data import Clip
from lutbench.errors import LutbenchError
from lutbench.generators import Generator
from lutbench.inference.stylist import Stylist
from lutbench.inference.stylist.keyframes import keyframes_of
from lutbench.inference.stylist.modes import Mode
from lutbench.inference.tuning import Tuner
from lutbench.metrics import Metric
from lutbench.metrics.style import ContentLoss, StyleLoss
from lutbench.training.module import LUTModule


class NLUT(LUTModule):
    """Style transfer with one 3D LUT for a clip: pre-training, then test-time training on its keyframes.

    Args:
        generator: Predicts the LUT from content and style.
        tuner: The test-time training.
        mode: How `test` and `stylize` use the two: `look` is the generator alone, as validation is; `palette` runs
            the tuner; `match` fits to corresponding pixels; `auto` chooses.
        metrics: What validation measures; the first chooses the best checkpoint. The two losses by default.
    """

    def __init__(
        self,
        generator: Generator,
        *,
        tuner: Tuner | None = None,
        mode: Mode = "palette",
        metrics: list[Metric] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(generator, metrics=metrics or [StyleLoss(), ContentLoss()], **kwargs)
        self.tuner, self.mode = tuner, mode

    def process(self, clip: Clip) -> Iterator[np.ndarray]:
        if clip.style is None:
            raise LutbenchError(f"NLUT needs a style image, and clip {clip.name} has none")
        validating = self._trainer is not None and not self.trainer.testing
        stylist = Stylist(self.network, self.tuner, self._seed, self.trainable, "look" if validating else self.mode)
        lut = stylist.lut(keyframes_of(clip.source), keyframes_of(clip.style))
        return map(lut.apply, clip.source)
