"""A request, checked and built: its model, its data and the settings of Lightning's Trainer."""

import inspect
import logging
import warnings
from pathlib import Path
from typing import Any

import jsonargparse
import lightning as L
import yaml
from lightning.pytorch.callbacks import ProgressBar
from lightning.pytorch.loggers import CSVLogger
from lightning.pytorch.utilities.exceptions import MisconfigurationException

from lutbench import spec
from lutbench.data import Dataset
from lutbench.errors import LutbenchError, unknown
from lutbench.experiments.request import Request, stored_trainer
from lutbench.ops.devices import has_bfloat16, pick_device
from lutbench.spec.configs import CONFIG_VERSION
from lutbench.spec.merging import listed
from lutbench.spec.yaml_files import plain_numbers
from lutbench.training import DataModule, LUTModule
from lutbench.training.callbacks import StepProgress

# Test-time training needs gradients while testing, which inference mode forbids.
TRAINER_DEFAULTS = {"num_sanity_val_steps": 0, "enable_model_summary": False, "inference_mode": False}


class Experiment:
    """Checks a request and builds its model and data. `new_trainer` follows once there is a folder."""

    def __init__(self, request: Request) -> None:
        _hush_lightning()
        config, self._parser = request.config, _settings_parser()
        given = config.get("trainer") or {}
        if not isinstance(given, dict):
            raise LutbenchError("trainer must hold `key: value` settings")
        known = inspect.signature(L.Trainer).parameters
        for key in given.keys() - known.keys():
            raise unknown("trainer setting", key, known)
        automatic = {"precision": "auto"} if given.get("precision") == "auto" else {}
        settings = {key: value for key, value in config.items() if key not in ("model", "data", "ckpt_path")}
        settings["trainer"] = {key: value for key, value in given.items() if key not in automatic}
        for section, key in ((settings, "run_dir"), (settings["trainer"], "default_root_dir")):
            if section.get(key) is not None:
                section[key] = str(Path(str(section[key])).expanduser())
        try:
            self.settings = self._parser.parse_object(plain_numbers(settings))
        except jsonargparse.ArgumentError as error:
            raise LutbenchError(str(error)) from error
        if (seed := self.settings.seed_everything) is not False:
            self.settings.seed_everything = L.seed_everything(None if seed is True else seed, workers=True)

        self.dataset = spec.build(config["data"], Dataset, trusted=request.trusted, where="data")
        self.data = DataModule(self.dataset)
        self.model = spec.build(config["model"], LUTModule, trusted=request.trusted, where="model")
        parsed, defaults = (
            yaml.safe_load(self._parser.dump(values, skip_unset=False, skip_validation=True))
            for values in (self.settings, self._parser.get_defaults())
        )
        trainer = {key: value for key, value in parsed["trainer"].items() if value != defaults["trainer"][key]}
        #: The whole config as plain data, from which the same run can be started again.
        self.resolved: dict[str, Any] = {
            "version": CONFIG_VERSION,
            **{key: parsed[key] for key in ("name", "seed_everything", "test_after_fit")},
            "model": spec.describe(self.model),
            "data": spec.describe(self.dataset),
            "trainer": trainer | automatic,
        }
        self.model.run_config = self.resolved | {"trainer": stored_trainer(self.resolved["trainer"])}

    def new_trainer(self, command: str, folder: Path, callbacks: list[L.Callback]) -> L.Trainer:
        settings = self.settings.clone()
        for logger in listed(settings.trainer.logger):
            if logger.class_path.endswith(".WandbLogger"):
                logger.init_args.name = logger.init_args.name or settings.name
                if logger.init_args.save_dir == ".":
                    logger.init_args.save_dir = str(folder)
        options = vars(self._parser.instantiate(settings).trainer)
        if options["logger"] is not False:
            options["logger"] = [*listed(options["logger"]), CSVLogger(folder, name="logs")]
        callbacks = [*listed(options["callbacks"]), *callbacks]
        if options["enable_progress_bar"] is not False and not any(isinstance(one, ProgressBar) for one in callbacks):
            callbacks.insert(0, StepProgress())
        if command != "fit":
            options["enable_checkpointing"] = False
        if self.resolved["trainer"].get("precision") == "auto":
            device = pick_device("cpu" if options["accelerator"] == "cpu" else "auto")
            # Reported scores are float32's, so that they do not depend on the hardware.
            options["precision"] = "bf16-mixed" if command == "fit" and has_bfloat16(device) else "32-true"
        try:
            return L.Trainer(**options | {"default_root_dir": folder, "callbacks": callbacks})
        except (MisconfigurationException, ValueError) as error:
            raise LutbenchError(f"trainer: {error}") from error


def _settings_parser() -> jsonargparse.ArgumentParser:
    """Gives each setting outside `model` and `data` its type, and builds the trainer's loggers and callbacks."""
    parser = jsonargparse.ArgumentParser(exit_on_error=False)
    parser.add_class_arguments(L.Trainer, "trainer", fail_untyped=False, instantiate=False, sub_configs=True)
    parser.set_defaults({f"trainer.{key}": value for key, value in TRAINER_DEFAULTS.items()})
    parser.add_argument("--name", type=str)
    parser.add_argument("--seed_everything", type=bool | int, default=0)
    parser.add_argument("--run_dir", type=Path | None)
    parser.add_argument("--test_after_fit", type=bool, default=False)
    return parser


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
        "Checkpoint directory .* is not empty",
    ):
        warnings.filterwarnings("ignore", message)
