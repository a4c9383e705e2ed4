"""Losses: the terms of a training objective."""

from lutbench.losses.base import Loss, Record, as_images, weigh

__all__ = ["Loss", "Record", "as_images", "weigh"]
