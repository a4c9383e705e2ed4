"""Losses: the terms of a training objective."""

from lutbench.losses.base import Loss, Record, weigh
from lutbench.ops.pictures import as_images

__all__ = ["Loss", "Record", "as_images", "weigh"]
