"""What goes to Weights & Biases and TensorBoard besides the curves: the config and the pictures."""

import os
import secrets
from importlib.util import find_spec
from pathlib import Path
from typing import Any, cast

import jsonargparse
import lightning as L
from lightning.pytorch.loggers import TensorBoardLogger, WandbLogger

from lutbench.errors import LutbenchError
from lutbench.files import write_file
from lutbench.spec.sharing import without_paths
from lutbench.training import LUTModule
from lutbench.training.evaluation import Evaluation


def place_logger(logger: jsonargparse.Namespace, folder: Path, name: str, writes: bool) -> None:
    """Point a logger's settings at the run: its folder, its name and, for W&B, the id that it had before."""
    kind, arguments = logger.class_path.rpartition(".")[2], logger.get("init_args")
    if kind == "TensorBoardLogger" and not (find_spec("tensorboard") or find_spec("tensorboardX")):
        raise LutbenchError("logging to TensorBoard needs it installed: pip install 'lutbench[tensorboard]'")
    if kind in ("WandbLogger", "TensorBoardLogger") and str(arguments.save_dir) == ".":
        arguments.save_dir = str(folder)
    if kind == "WandbLogger":
        arguments.name = arguments.name or name
        # A run that began offline must not upload because it was resumed from another shell.
        began = {path.name.partition("-")[0] for path in Path(arguments.save_dir).glob("wandb/*run-*")}
        if began == {"offline"} and "WANDB_MODE" not in os.environ:
            logger.dict_kwargs = {"mode": "offline", **logger.get("dict_kwargs", {})}
        if writes and not (arguments.id or arguments.version):
            if not (folder / ".wandb-id").is_file():
                write_file(folder / ".wandb-id", secrets.token_hex(6))
            arguments.id = (folder / ".wandb-id").read_text()


class Track(L.Callback):
    """Logs the config once, and the pictures of each validation and test."""

    def __init__(self, config: dict[str, Any]) -> None:
        self.config = without_paths(config)

    def setup(self, trainer: L.Trainer, pl_module: L.LightningModule, stage: str) -> None:
        for logger in trainer.loggers:
            if isinstance(logger, WandbLogger | TensorBoardLogger):
                logger.log_hyperparams(self.config)

    def on_validation_end(self, trainer: L.Trainer, pl_module: L.LightningModule) -> None:
        if not trainer.sanity_checking:
            _log_pictures(trainer, "val", cast(LUTModule, pl_module).validation)

    def on_test_end(self, trainer: L.Trainer, pl_module: L.LightningModule) -> None:
        _log_pictures(trainer, "test", cast(LUTModule, pl_module).testing)


def finish(trainer: L.Trainer, failed: bool) -> None:
    """Close the W&B run, which would otherwise take in the next run of this process."""
    if trainer.is_global_zero and any(isinstance(logger, WandbLogger) for logger in trainer.loggers):
        import wandb

        wandb.finish(int(failed))


def _log_pictures(trainer: L.Trainer, stage: str, evaluation: Evaluation) -> None:
    pictures = evaluation.pictures
    for logger in trainer.loggers if trainer.is_global_zero and pictures else ():
        if isinstance(logger, WandbLogger):
            logger.log_image(f"{stage}/pictures", list(pictures.values()), trainer.global_step, caption=list(pictures))
        elif isinstance(logger, TensorBoardLogger):
            for name, picture in pictures.items():
                logger.experiment.add_image(f"{stage}/{name}", picture, trainer.global_step, dataformats="HWC")
