"""Counting steps, and learning-rate schedules as functions of the step so that they need no stored state."""

import math
from collections.abc import Sequence
from typing import Any

import lightning as L


def cosine(step: int, periods: Sequence[int], floor: float) -> float:
    """A factor that falls from 1 to `floor` over each period in turn, then stays there."""
    for period in periods:
        if step < period:
            return floor + (1 - floor) * (1 + math.cos(math.pi * step / period)) / 2
        step -= period
    return floor


class OneStepPerBatch(L.Callback):
    """When a model steps its own optimisers, Lightning counts each one's step: two would halve `max_steps`."""

    def on_train_batch_start(self, trainer: L.Trainer, *_: Any) -> None:
        self._before = trainer.global_step

    def on_train_batch_end(self, trainer: L.Trainer, *_: Any) -> None:
        count = trainer.fit_loop.epoch_loop.manual_optimization.optim_step_progress.total
        count.ready = count.completed = self._before + 1
