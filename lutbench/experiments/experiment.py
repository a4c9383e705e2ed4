"""A request, checked and built: its model, its data and the settings of Lightning's Trainer."""

import inspect
import logging
import warnings
from pathlib import Path
from typing import Any, Self

import jsonargparse
import lightning as L
import torch
import yaml
from lightning.pytorch.callbacks import ProgressBar
from lightning.pytorch.loggers import CSVLogger
from lightning.pytorch.utilities import rank_zero_only
from lightning.pytorch.utilities.exceptions import MisconfigurationException

from lutbench import spec
from lutbench.data import Dataset
from lutbench.errors import LutbenchError, unknown
from lutbench.experiments import tracking
from lutbench.experiments.request import Request, stored_trainer
from lutbench.experiments.runs import DEFAULT_ROOT, new_run_folder
from lutbench.files import write_file
from lutbench.ops.devices import device_kind, has_bfloat16
from lutbench.registry import Plugin
from lutbench.spec.configs import CONFIG_VERSION
from lutbench.spec.merging import listed
from lutbench.spec.yaml_files import plain_numbers, yaml_text
from lutbench.training import DataModule, LUTModule
from lutbench.training.progress import StepProgress

# Test-time training needs gradients while testing, which inference mode forbids.
TRAINER_DEFAULTS = {"num_sanity_val_steps": 0, "enable_model_summary": False, "inference_mode": False}


class Experiment:
    """Checks a request and builds its model and data. `new_trainer` follows once there is a folder."""

    def __init__(self, request: Request) -> None:
        _hush_lightning()
        self.request, config, self._parser = request, request.config, _settings_parser()
        #: Of a run's processes, only the first writes files and prints.
        self.writes = getattr(rank_zero_only, "rank", 0) == 0
        self._trainer: L.Trainer | None = None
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
        self.root = Path(self.settings.trainer.default_root_dir or DEFAULT_ROOT)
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
        if "devices" in given:
            trainer["devices"] = parsed["trainer"]["devices"]
        #: The whole config as plain data, from which the same run can be started again.
        self.resolved: dict[str, Any] = {
            "version": CONFIG_VERSION,
            **{key: parsed[key] for key in ("name", "seed_everything", "test_after_fit")},
            **({"save_outputs": True} if parsed["save_outputs"] else {}),
            **({} if parsed["score_input"] else {"score_input": False}),
            "model": spec.describe(self.model),
            "data": spec.describe(self.dataset),
            "trainer": trainer | automatic,
        }
        self.model.run_config = self.resolved | {"trainer": stored_trainer(self.resolved["trainer"])}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if self._trainer is not None:
            tracking.finish(self._trainer, failed=error is not None)

    def plugins(self) -> list[Plugin]:
        return [*spec.plugins_in(self.model), *spec.plugins_in(self.dataset)]

    def device(self) -> torch.device:
        """Asked only when a run starts: a cluster's login node plans for GPUs that it lacks."""
        accelerator = self.settings.trainer.accelerator
        if not isinstance(accelerator, str):
            raise LutbenchError("trainer.accelerator must be auto, cpu or cuda")
        return device_kind("cuda" if accelerator == "gpu" else accelerator)

    def open_folder(self, folder: Path | None = None) -> Path:
        """The run's folder, new unless one is named, with the config in it."""
        self.device()
        folder = folder or self.settings.run_dir
        if not self.writes:
            return folder or self.root
        folder = folder or new_run_folder(self.root, self.settings.name, self.request.command)
        if self.request.command == "fit" or not (folder / "config.yaml").exists():
            write_file(folder / "config.yaml", yaml_text(self.resolved))
        return folder

    def new_trainer(self, command: str, folder: Path, callbacks: list[L.Callback]) -> L.Trainer:
        settings = self.settings.clone()
        # An overlay that is given again on resuming adds its logger a second time.
        if loggers := {logger.class_path: logger for logger in listed(settings.trainer.logger)}:
            settings.trainer.logger = list(loggers.values())
            callbacks = [tracking.Track(self.resolved), *callbacks]
        for logger in loggers.values():
            tracking.place_logger(logger, folder, settings.name, self.writes)
        options = vars(self._parser.instantiate(settings).trainer)
        if options["logger"] is not False:
            options["logger"] = [*listed(options["logger"]), CSVLogger(folder, name="logs")]
        callbacks = [*listed(options["callbacks"]), *callbacks]
        if options["enable_progress_bar"] is not False and not any(isinstance(one, ProgressBar) for one in callbacks):
            callbacks.insert(0, StepProgress())
        if command != "fit":
            options["enable_checkpointing"] = False
        # Left alone, Lightning would take Apple's MPS, and every GPU of the machine.
        device = self.device()
        options["accelerator"] = device.type
        options["devices"] = self.resolved["trainer"].get("devices", 1)
        if self.resolved["trainer"].get("precision") == "auto":
            # Reported scores are float32's, so that they do not depend on the hardware.
            options["precision"] = "bf16-mixed" if command == "fit" and has_bfloat16(device) else "32-true"
        try:
            self._trainer = L.Trainer(**options | {"default_root_dir": folder, "callbacks": callbacks})
        except (MisconfigurationException, ValueError) as error:
            raise LutbenchError(f"trainer: {error}") from error
        return self._trainer


def _settings_parser() -> jsonargparse.ArgumentParser:
    """Gives each setting outside `model` and `data` its type, and builds the trainer's loggers and callbacks."""
    parser = jsonargparse.ArgumentParser(exit_on_error=False)
    parser.add_class_arguments(L.Trainer, "trainer", fail_untyped=False, instantiate=False, sub_configs=True)
    parser.set_defaults({f"trainer.{key}": value for key, value in TRAINER_DEFAULTS.items()})
    parser.add_argument("--name", type=str)
    parser.add_argument("--seed_everything", type=bool | int, default=0)
    parser.add_argument("--run_dir", type=Path | None)
    parser.add_argument("--test_after_fit", type=bool, default=False)
    parser.add_argument("--save_outputs", type=bool, default=False)
    parser.add_argument("--score_input", type=bool, default=True)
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
        ".*module.s. in eval mode at the start of training",
        "There is a wandb run already in progress",
        "The `srun` command is available",
    ):
        warnings.filterwarnings("ignore", message)
