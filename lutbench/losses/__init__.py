"""Losses: the terms of a training objective."""

from lutbench.losses.base import Loss, Record, weigh
from lutbench.ops.pictures import as_images
from lutbench.registry import built_ins

__all__ = ["Loss", "Record", "as_images", "weigh"]
__getattr__ = built_ins(__name__, "losses")
