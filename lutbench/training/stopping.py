"""Let Ctrl-C and SIGTERM end a run between two steps, with its state saved."""

import functools
import signal
import threading
from collections.abc import Callable
from typing import Any

import lightning as L
from lightning.pytorch.callbacks import Checkpoint

from lutbench.training.callbacks import KeepBestAndLast


class Stopped(BaseException):
    """A signal ended the run. It is no KeyboardInterrupt, on which Lightning would exit the process."""


class StopOnSignal(Checkpoint):
    """Finishes the step or the validation, writes `last.ckpt` and raises `Stopped`. A second Ctrl-C does not wait."""

    def __init__(self, keeper: KeepBestAndLast) -> None:
        self.keeper = keeper
        self._asked, self._step = False, 0
        self._requeue: Callable[[], object] | None = None

    def on_train_start(self, trainer: L.Trainer, pl_module: L.LightningModule) -> None:
        # Lightning puts the earlier handlers back when the fit ends.
        if threading.current_thread() is not threading.main_thread():
            return
        for number in (signal.SIGINT, signal.SIGTERM):
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, self._note)
        if hasattr(signal, "SIGUSR2") and callable(requeue := signal.getsignal(signal.SIGUSR2)):
            signal.signal(signal.SIGUSR2, functools.partial(self._note_time_limit, trainer, requeue))

    def on_train_batch_start(self, trainer: L.Trainer, *_: Any) -> None:
        self._step = trainer.global_step

    def on_train_batch_end(self, trainer: L.Trainer, *_: Any) -> None:
        # Not while gradients accumulate, nor just before the last validation.
        if trainer.global_step > self._step and not trainer.should_stop:
            self._stop_if_asked(trainer)

    def on_validation_start(self, trainer: L.Trainer, pl_module: L.LightningModule) -> None:
        if self._requeue is not None:
            self._requeue()

    def on_validation_end(self, trainer: L.Trainer, pl_module: L.LightningModule) -> None:
        if not trainer.sanity_checking and trainer.global_step > self._step:
            self._stop_if_asked(trainer)

    def _note(self, number: int, frame: object) -> None:
        if self._asked and number == signal.SIGINT:
            raise Stopped
        self._asked = True

    def _note_time_limit(self, trainer: L.Trainer, requeue: Callable[..., object], number: int, frame: object) -> None:
        """submitit requeues the job and exits on this signal. That can wait for a step, but not for a validation."""
        self._asked, self._requeue = True, functools.partial(requeue, number, frame)
        if not trainer.training:
            self._requeue()

    def _stop_if_asked(self, trainer: L.Trainer) -> None:
        if trainer.strategy.reduce_boolean_decision(self._asked, all=False):
            self.keeper.keep_last(trainer)
            if self._requeue is not None:
                self._requeue()
            raise Stopped
