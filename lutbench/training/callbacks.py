"""When a run validates, and which checkpoints it keeps."""

from pathlib import Path
from typing import Any, cast

import lightning as L
import torch
from lightning.pytorch.callbacks import ModelCheckpoint

from lutbench.metrics import Metric
from lutbench.training.module import Diverged, LUTModule
from lutbench.training.pictures import write_pictures


class NoStepsLeft(Exception):
    """A run resumed from its last step."""


class ValidateAtEnd(L.Callback):
    """Validate after the last step, even if it is not a multiple of the interval, and end the run there."""

    def on_train_start(self, trainer: L.Trainer, pl_module: L.LightningModule) -> None:
        # Resumed at the end of an epoch, Lightning adds a step to that epoch. So epochs are counted as steps.
        self._steps = trainer.estimated_stepping_batches
        if 0 < self._steps <= trainer.global_step:
            raise NoStepsLeft

    def on_train_batch_end(self, trainer: L.Trainer, *_: Any) -> None:
        last_epoch = trainer.current_epoch + 1 == trainer.max_epochs and trainer.is_last_batch
        if trainer.global_step == self._steps or last_epoch:
            trainer.should_stop = True


class KeepBestAndLast(ModelCheckpoint):
    """At each validation, write `last.ckpt`, and `best.ckpt` and its pictures if `metric` improved."""

    # Lightning's own state holds the folder's path, and forgets the best score when the folder moves.
    state_key = "KeepBestAndLast"

    def __init__(self, folder: Path, metric: Metric) -> None:
        mode = "max" if metric.higher_is_better else "min"
        super().__init__(
            folder, "best", f"val/{metric.key}", mode=mode, save_on_train_epoch_end=False, enable_version_counter=False
        )
        self.folder, self.key = folder, metric.key
        self.best: dict[str, Any] = {}

    def setup(self, trainer: L.Trainer, pl_module: L.LightningModule, stage: str) -> None:
        super().setup(trainer, pl_module, stage)
        self.folder = trainer.strategy.broadcast(self.folder)

    def state_dict(self) -> dict[str, Any]:
        return self.best

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        # A run that resumes in a new folder starts its own contest.
        if (self.folder / "best.ckpt").is_file() and (score := state_dict.get("scores", {}).get(self.key)) is not None:
            self.best, self.kth_best_model_path = state_dict, self.format_checkpoint_name({})
            self.best_k_models = {self.kth_best_model_path: torch.tensor(score)}

    def on_validation_end(self, trainer: L.Trainer, pl_module: L.LightningModule) -> None:
        if not self._should_skip_saving_checkpoint(trainer):
            if self.monitor in trainer.callback_metrics:
                super().on_validation_end(trainer, pl_module)
            # Lightning's `save_last` writes only when the best is written.
            self.keep_last(trainer)

    def on_train_start(self, trainer: L.Trainer, pl_module: L.LightningModule) -> None:
        self._last_kept = trainer.global_step

    def on_train_end(self, trainer: L.Trainer, pl_module: L.LightningModule) -> None:
        self.keep_last(trainer)

    def keep_last(self, trainer: L.Trainer) -> None:
        if self._last_kept != trainer.global_step:
            self._save_checkpoint(trainer, str(self.folder / "last.ckpt"))
            self._last_kept = trainer.global_step

    def _save_checkpoint(self, trainer: L.Trainer, filepath: str) -> None:
        model = cast(LUTModule, trainer.lightning_module)
        if not all(parameter.isfinite().all() for parameter in model.parameters()):
            raise Diverged(f"the weights are not finite at step {trainer.global_step}")
        if Path(filepath).name == "best.ckpt":
            scored = model.validation
            self.best = {"step": trainer.global_step, "scores": scored.scores(), "input": scored.input_scores()}
            if trainer.is_global_zero:
                write_pictures(scored.pictures, self.folder / "pictures" / "validation")
        super()._save_checkpoint(trainer, filepath)
