"""What a run leaves in its folder while it trains, and what it shows."""

import re
import sys
from pathlib import Path
from typing import Any, cast

import lightning as L
from lightning.pytorch.callbacks import Checkpoint, ProgressBar
from tqdm import tqdm

from lutbench.media import write_rgb
from lutbench.training.evaluation import Evaluation
from lutbench.training.module import Diverged, LUTModule


class ValidateAtEnd(L.Callback):
    """Validate after the last step, even if it is not a multiple of the interval."""

    def on_train_batch_end(self, trainer: L.Trainer, *_: Any) -> None:
        last_epoch = trainer.current_epoch + 1 == trainer.max_epochs and trainer.is_last_batch
        if trainer.global_step == trainer.max_steps or last_epoch:
            trainer.should_stop = True


class KeepBestAndLast(Checkpoint):
    """At each validation, write `last.ckpt`, and `best.ckpt` and its pictures if the first metric improved."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.best: dict[str, Any] = {}
        self._saved_step = -1

    def setup(self, trainer: L.Trainer, pl_module: L.LightningModule, stage: str) -> None:
        self.folder = trainer.strategy.broadcast(self.folder)

    def state_dict(self) -> dict[str, Any]:
        return self.best

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        # A run that resumes in a new folder starts its own contest.
        self.best = state_dict if (self.folder / "best.ckpt").is_file() else {}

    def on_validation_end(self, trainer: L.Trainer, pl_module: L.LightningModule) -> None:
        if trainer.sanity_checking or trainer.state.fn != "fit":
            return
        evaluation = cast(LUTModule, pl_module).validation
        metric, scores = evaluation.scorer.metrics[0], evaluation.scores()
        score, record = scores[metric.key], self.best.get("scores", {}).get(metric.key)
        if score is not None and (record is None or (score > record) == metric.higher_is_better):
            self.best = {"step": trainer.global_step, "scores": scores, "input": evaluation.input_scores()}
            self._save(trainer, "best.ckpt")
            if trainer.is_global_zero:
                write_pictures(evaluation, self.folder / "pictures" / "validation")
        self._save(trainer, "last.ckpt")

    def on_train_end(self, trainer: L.Trainer, pl_module: L.LightningModule) -> None:
        if self._saved_step != trainer.global_step:
            self._save(trainer, "last.ckpt")

    def _save(self, trainer: L.Trainer, name: str) -> None:
        if not all(parameter.isfinite().all() for parameter in trainer.lightning_module.parameters()):
            raise Diverged(f"the weights are not finite at step {trainer.global_step}")
        trainer.save_checkpoint(self.folder / name, weights_only=False)
        self._saved_step = trainer.global_step


def write_pictures(evaluation: Evaluation, folder: Path) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / (re.sub(r"[^\w.-]", "_", name).lstrip(".") + ".png") for name in evaluation.pictures]
    for path, picture in zip(paths, evaluation.pictures.values(), strict=True):
        write_rgb(path, picture)
    return paths


class StepProgress(ProgressBar):
    """One bar over the whole run, with the loss and the latest validation scores."""

    def __init__(self) -> None:
        super().__init__()
        self._enabled = True
        self._bar: tqdm[Any] | None = None

    def disable(self) -> None:
        self._enabled = False

    def enable(self) -> None:
        self._enabled = True

    def on_train_start(self, trainer: L.Trainer, pl_module: L.LightningModule) -> None:
        steps = trainer.estimated_stepping_batches
        self._open("training", "step", steps if steps > 0 else None, trainer.global_step)

    def on_train_batch_end(self, trainer: L.Trainer, *_: Any) -> None:
        assert self._bar is not None
        shown = {
            key: value for key, value in trainer.callback_metrics.items() if key.startswith(("loss/total", "val/"))
        }
        self._bar.set_postfix(
            {key.replace("/total", ""): f"{value:.4g}" for key, value in shown.items()}, refresh=False
        )
        self._bar.update(trainer.global_step - self._bar.n)

    def on_validation_start(self, trainer: L.Trainer, pl_module: L.LightningModule) -> None:
        if trainer.state.fn != "fit":
            self._open("validating", "clip", trainer.num_val_batches[0])

    def on_test_start(self, trainer: L.Trainer, pl_module: L.LightningModule) -> None:
        self._open("testing", "clip", trainer.num_test_batches[0])

    def on_validation_batch_end(self, trainer: L.Trainer, *_: Any) -> None:
        if self._bar is not None and trainer.state.fn != "fit":
            self._bar.update()

    def on_test_batch_end(self, trainer: L.Trainer, *_: Any) -> None:
        self.on_validation_batch_end(trainer)

    def teardown(self, *_: Any, **__: Any) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None

    on_exception = teardown

    def _open(self, title: str, unit: str, total: float | None, done: int = 0) -> None:
        # A log file gets a line now and then, not ten a second.
        interval = 0.2 if sys.stderr.isatty() else 15
        self._bar = tqdm(
            desc=title,
            unit=unit,
            total=total,
            initial=done,
            mininterval=interval,
            maxinterval=interval + 10,
            disable=not self._enabled,
        )
