"""WaveLUT as a model plugin."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from lutbench.data import Batch, Clip
from lutbench.generators import Generator
from lutbench.inference.enhancer import Enhancer
from lutbench.losses import Record
from lutbench.priors import Prior
from lutbench.training.module import LUTModule


class WaveLUT(LUTModule):
    """Low-light enhancement with a 4D LUT and a wavelet prior.

    Args:
        generator: Predicts the 4D LUT.
        prior: Gives each pixel its fourth coordinate.
        steady: Score videos as `lutbench enhance` renders them. Otherwise each window stands alone, as in the paper.
        train_denoiser: Run the denoiser in training. Without it the LUT can learn from thumbnails, which have no noise.
    """

    def __init__(
        self, generator: Generator, prior: Prior, *, steady: bool = False, train_denoiser: bool = True, **kwargs: Any
    ) -> None:
        super().__init__(generator, prior, **kwargs)
        self.steady, self.train_denoiser = steady, train_denoiser
        if not train_denoiser and self.network.denoiser is not None:
            self.network.denoiser.requires_grad_(False)

    def record(self, batch: Batch) -> Record:
        prediction = self.network.predict(batch.source if batch.thumbnail is None else batch.thumbnail, batch.style)
        output = looked_up = self.network.look_up(batch.source, prediction, batch.box)
        if self.train_denoiser:
            output = self.network.denoise(looked_up, batch.source, batch.motion)
        return Record(batch.source, looked_up, output, prediction, batch.target, batch.style)

    def process(self, clip: Clip) -> Iterator[np.ndarray]:
        if not self.steady:
            return super().process(clip)
        return Enhancer(self.network, bfloat16=False).stream(clip.source, float(getattr(clip.source, "rate", 25)))
