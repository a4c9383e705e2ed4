"""WaveLUT as a model plugin."""

from typing import Any

from lutbench.generators import Generator
from lutbench.priors import Prior
from lutbench.training.module import LUTModule


class WaveLUT(LUTModule):
    """Low-light enhancement with a 4D LUT and a wavelet prior.

    Args:
        generator: Predicts the 4D LUT.
        prior: Gives each pixel its fourth coordinate.
    """

    def __init__(self, generator: Generator, prior: Prior, **kwargs: Any) -> None:
        super().__init__(generator, prior, **kwargs)
