"""LightningCLI, with the model and the data built from specs."""

import inspect
import logging
import warnings
from pathlib import Path
from typing import Any

import jsonargparse
import lightning as L
import yaml
from lightning.pytorch.cli import LightningArgumentParser, LightningCLI
from lightning.pytorch.loggers import CSVLogger
from lightning.pytorch.utilities.exceptions import MisconfigurationException

from lutbench import spec
from lutbench.data import Dataset
from lutbench.errors import LutbenchError, unknown
from lutbench.experiments.request import Request, stored_trainer
from lutbench.ops.devices import has_bfloat16, pick_device
from lutbench.spec.configs import CONFIG_VERSION
from lutbench.training import DataModule, LUTModule
from lutbench.training.callbacks import StepProgress

TRAINER_DEFAULTS = {
    "num_sanity_val_steps": 0,
    "enable_model_summary": False,
    # Test-time training needs gradients while testing.
    "inference_mode": False,
}


class TrainerCLI(LightningCLI):
    """Checks a request and builds its model and data module. `new_trainer` follows once there is a folder."""

    model: LUTModule
    datamodule: DataModule

    def __init__(self, command: str, request: Request) -> None:
        self.command, self.request = command, request
        _hush_lightning()
        super().__init__(
            LUTModule,
            save_config_callback=None,
            trainer_defaults=TRAINER_DEFAULTS,
            seed_everything_default=0,
            parser_kwargs={"exit_on_error": False},
            run=False,
            auto_configure_optimizers=False,
            load_from_checkpoint_support=False,
        )

    def add_core_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        parser.add_lightning_class_args(L.Trainer, "trainer")
        parser.set_defaults({f"trainer.{key}": value for key, value in self.trainer_defaults.items()})
        parser.add_argument("--name", type=str)
        parser.add_argument("--run_dir", type=Path | None)
        parser.add_argument("--test_after_fit", type=bool, default=False)

    def parse_arguments(self, parser: LightningArgumentParser, args: Any) -> None:
        config = {key: value for key, value in self.request.config.items() if key not in ("model", "data", "ckpt_path")}
        trainer = config.get("trainer") or {}
        if not isinstance(trainer, dict):
            raise LutbenchError("trainer must hold `key: value` settings")
        known = inspect.signature(L.Trainer).parameters
        for key in trainer.keys() - known.keys():
            raise unknown("trainer setting", key, known)
        self.auto_precision = trainer.get("precision") == "auto"
        config["trainer"] = {key: value for key, value in trainer.items() if (key, value) != ("precision", "auto")}
        config["name"] = str(config["name"])
        try:
            self.config = parser.parse_args(self.request.trainer_flags, parser.parse_object(config))
        except jsonargparse.ArgumentError as error:
            raise LutbenchError(str(error)) from error

    def instantiate_classes(self) -> None:
        config, trusted = self.request.config, self.request.trusted
        dataset = spec.build(config["data"], Dataset, trusted=trusted, where="data")
        self.datamodule = DataModule(dataset)
        self.model = spec.build(config["model"], LUTModule, trusted=trusted, where="model")

        parsed = yaml.safe_load(self.parser.dump(self.config, skip_unset=False))
        defaults = yaml.safe_load(self.parser.dump(self.parser.get_defaults(), skip_unset=False, skip_validation=True))
        trainer = {key: value for key, value in parsed["trainer"].items() if value != defaults["trainer"][key]}
        if self.auto_precision:
            trainer["precision"] = "auto"
        #: The whole config as plain data, from which the same run can be started again.
        self.resolved = {
            "version": CONFIG_VERSION,
            **{key: parsed[key] for key in ("name", "seed_everything", "test_after_fit")},
            "model": spec.describe(self.model),
            "data": spec.describe(dataset),
            "trainer": trainer,
        }
        self.model.run_config = self.resolved | {"trainer": stored_trainer(trainer)}

    def new_trainer(self, command: str, folder: Path, callbacks: list[L.Callback]) -> L.Trainer:
        config = self.config.clone()
        loggers = config.trainer.logger
        for logger in loggers if isinstance(loggers, list) else [loggers]:
            if isinstance(logger, jsonargparse.Namespace) and logger.class_path.endswith(".WandbLogger"):
                logger.init_args.name = logger.init_args.name or config.name
                if logger.init_args.save_dir == ".":
                    logger.init_args.save_dir = str(folder)
        self.config_init = self.parser.instantiate(config)
        options = self.config_init.trainer

        loggers = [] if isinstance(options.logger, bool | None) else _listed(options.logger)
        if options.logger is not False:
            loggers.append(CSVLogger(folder, name="logs"))
        callbacks = [*_listed(options.callbacks), *callbacks]
        if options.enable_progress_bar is not False and not any(
            isinstance(one, L.pytorch.callbacks.ProgressBar) for one in callbacks
        ):
            callbacks.insert(0, StepProgress())
        changes: dict[str, Any] = {
            "default_root_dir": folder,
            "logger": loggers or False,
            "callbacks": callbacks,
        }
        if command != "fit":
            changes["enable_checkpointing"] = False
        if self.auto_precision:
            device = pick_device("cpu" if options.accelerator == "cpu" else "auto")
            # Reported scores are float32's, so that they do not depend on the hardware.
            changes["precision"] = "bf16-mixed" if command == "fit" and has_bfloat16(device) else "32-true"
        try:
            return self.instantiate_trainer(**changes)
        except (MisconfigurationException, ValueError) as error:
            raise LutbenchError(f"trainer: {error}") from error


def _listed(value: Any) -> list[Any]:
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]


def _hush_lightning() -> None:
    """Drop Lightning's banners, and its advice on matters that lutbench handles."""
    for name in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    for message in (
        ".*does not have many workers",
        ".*smaller than the logging interval",
        ".*resuming from a checkpoint that ended before the epoch ended",
        ".*recommended to use `self.log.*sync_dist=True",
        ".*it is recommended to use `Trainer.devices=1",
        ".*LeafSpec",
    ):
        warnings.filterwarnings("ignore", message)
