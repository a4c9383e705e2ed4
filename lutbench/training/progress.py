"""The progress bar of a run."""

import sys
from typing import Any

import lightning as L
from lightning.pytorch.callbacks import TQDMProgressBar
from lightning.pytorch.callbacks.progress.tqdm_progress import Tqdm


class StepProgress(TQDMProgressBar):
    """Lightning's bar, but one for the whole run and on stderr: an epoch may be a few steps, and stdout has results."""

    def init_train_tqdm(self) -> Tqdm:
        steps = self.trainer.estimated_stepping_batches
        return self._bar("training", unit="step", total=steps if steps > 0 else None, initial=self.trainer.global_step)

    def init_validation_tqdm(self) -> Tqdm:
        return Tqdm(disable=True) if self.trainer.state.fn == "fit" else self._bar("validating", unit="clip")

    def init_test_tqdm(self) -> Tqdm:
        return self._bar("testing", unit="clip")

    def on_train_epoch_start(self, *_: Any) -> None:
        pass

    def on_train_epoch_end(self, *_: Any) -> None:
        pass

    def on_train_batch_end(self, trainer: L.Trainer, pl_module: L.LightningModule, *_: Any) -> None:
        self.train_progress_bar.set_postfix(self.get_metrics(trainer, pl_module), refresh=False)
        self.train_progress_bar.update(trainer.global_step - self.train_progress_bar.n)

    def on_validation_batch_end(self, *_: Any, **__: Any) -> None:
        self.val_progress_bar.update()

    def on_test_batch_end(self, *_: Any, **__: Any) -> None:
        self.test_progress_bar.update()

    def on_exception(self, *_: Any) -> None:
        if self._train_progress_bar is not None:
            self._train_progress_bar.close()

    def get_metrics(self, trainer: L.Trainer, pl_module: L.LightningModule) -> dict[str, Any]:
        shown = (item for item in trainer.callback_metrics.items() if item[0].startswith(("loss/total", "val/")))
        return {key.removesuffix("/total"): f"{value:.4g}" for key, value in shown}

    def _bar(self, title: str, **options: Any) -> Tqdm:
        # A log file gets a line now and then, not ten a second.
        pause = 0.2 if sys.stderr.isatty() else 15
        return Tqdm(desc=title, mininterval=pause, maxinterval=pause + 10, disable=self.is_disabled, **options)
