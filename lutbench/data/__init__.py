"""Datasets: lists of clips, and the training examples that are cut from them."""

from lutbench.data.base import Batch, Clip, Dataset, Split
from lutbench.data.derived import ArrayFrames, DerivedFrames, ResizedFrames
from lutbench.data.folders import clips_in, held_out, subfolder, validation_names
from lutbench.registry import built_ins

__all__ = [
    "ArrayFrames",
    "Batch",
    "Clip",
    "Dataset",
    "DerivedFrames",
    "ResizedFrames",
    "Split",
    "clips_in",
    "held_out",
    "subfolder",
    "validation_names",
]
__getattr__ = built_ins(__name__, "datasets")
