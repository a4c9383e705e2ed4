"""WaveLUT as a model plugin."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from lutbench.data import Clip
from lutbench.generators import Generator
from lutbench.inference.enhancer import Enhancer
from lutbench.priors import Prior
from lutbench.training.module import LUTModule


class WaveLUT(LUTModule):
    """Low-light enhancement with a 4D LUT and a wavelet prior.

    Args:
        generator: Predicts the 4D LUT.
        prior: Gives each pixel its fourth coordinate.
        steady: Score videos as `lutbench enhance` renders them. Otherwise each window stands alone, as in the paper.
    """

    def __init__(self, generator: Generator, prior: Prior, *, steady: bool = False, **kwargs: Any) -> None:
        super().__init__(generator, prior, **kwargs)
        self.steady = steady

    def process(self, clip: Clip) -> Iterator[np.ndarray]:
        if not self.steady:
            return super().process(clip)
        enhancer = Enhancer(self.network, bfloat16=False)
        return enhancer.stream(zip(clip.source, enhancer.looks(clip.source), strict=True))
