"""What `fit`, `validate` or `test` was asked to do: a checkpoint's config, then files, then flags."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lutbench.errors import LutbenchError, unknown
from lutbench.experiments.runs import is_newest_state
from lutbench.spec.configs import find_config, load_config, read_layers
from lutbench.spec.merging import listed
from lutbench.spec.yaml_files import read_yaml

if TYPE_CHECKING:
    from lutbench.models import Checkpoint

log = logging.getLogger(__name__)

_FROM_CHECKPOINT = ("name", "seed_everything", "model", "data")
_OF_A_TEST = ("outputs", "save_outputs", "score_input")
SETTINGS = (*_FROM_CHECKPOINT, "trainer", "run_dir", "test_after_fit", "ckpt_path", *_OF_A_TEST)
# What a run may take back from its folder unasked. Other loggers and callbacks could run any code.
_KEPT_ON_RESUME = {
    "logger": ("WandbLogger", "TensorBoardLogger", "CSVLogger"),
    "callbacks": ("EMAWeightAveraging", "LearningRateMonitor", "EarlyStopping"),
}

Layers = Sequence[str | dict[str, Any]]
"""Configs by name or path, and plain settings. Later ones win."""


@dataclass(frozen=True)
class Request:
    command: str
    #: Merged, but not yet checked against the plugins.
    config: dict[str, Any]
    checkpoint: "Checkpoint | None"
    #: The unregistered code that may be imported; None when everything comes from the user.
    trusted: set[str] | None


def make_request(command: str, layers: Layers, trust: Sequence[str] = ()) -> Request:
    """Merge the layers, over the config of the checkpoint that they name as `ckpt_path`."""
    # The layers are merged only over the checkpoint's config, since they may drop an entry that it alone has.
    given, stored = list(read_layers(layers)), {}
    checkpoint, trusted = None, None
    if path := next((layer["ckpt_path"] for layer in reversed(given) if "ckpt_path" in layer), None):
        from lutbench.models import read_checkpoint

        checkpoint = read_checkpoint(str(path))
        stored = {key: value for key, value in checkpoint.config.items() if key in _FROM_CHECKPOINT}
        stored["trainer"] = stored_trainer(checkpoint.config.get("trainer", {}))
        if command == "fit" and is_newest_state(checkpoint.path):
            stored["trainer"] |= _kept_on_resume(checkpoint.path.with_name("config.yaml"), given)
        trusted = {*trust, *_class_names(given)}
    config = load_config([stored, *given])
    for key in config.keys() - SETTINGS:
        raise unknown("setting", key, SETTINGS)
    if (folder := config.pop("outputs", None)) is not None:
        if command == "fit" or checkpoint:
            raise LutbenchError("--outputs scores pictures that exist already: it is for `test`, with no ckpt_path")
        # A name in the data's config would be that of another method.
        flags = {key: layer[key] for layer in layers if isinstance(layer, dict) for key in layer}
        if (flags if "outputs" in flags else config).get("name") is None:
            raise LutbenchError("say whose outputs these are: add --name NAME")
        model = config["model"] if isinstance(config.get("model"), dict) else {}
        metrics = {key: model[key] for key in ("metrics", "test_metrics") if key in model}
        config["model"] = {"class_path": "Outputs", "folder": str(folder), **metrics}
    for section in ("model", "data"):
        if not config.get(section):
            raise LutbenchError(f"no {section} is set: give a --config that has one (see `lutbench {command} --help`)")
    sources = (layer for layer in layers if isinstance(layer, str))
    name = "" if config.get("name") is None else str(config["name"])
    config["name"] = name or "+".join(map(_label, sources)) or "run"
    return Request(command, config, checkpoint, trusted)


def stored_trainer(trainer: dict[str, Any]) -> dict[str, Any]:
    """The trainer's settings that belong to the run and not to the machine. None of them can name code."""
    keys = (
        "max_steps max_epochs precision val_check_interval check_val_every_n_epoch log_every_n_steps "
        "accumulate_grad_batches gradient_clip_val gradient_clip_algorithm"
    )
    return {key: trainer[key] for key in keys.split() if key in trainer}


def _kept_on_resume(config: Path, given: list[dict[str, Any]]) -> dict[str, Any]:
    """The loggers and callbacks in a run's own `config.yaml`, except those that the request names itself."""
    trainer = read_yaml(config).get("trainer") or {}
    own = str([value for layer in given for key, value in layer.items() if key.startswith("trainer")])
    kept: dict[str, Any] = {}
    for key, classes in _KEPT_ON_RESUME.items():
        for item in listed(trainer.get(key)):
            names = list(_class_names(item))
            if not names or names[0].rpartition(".")[2] in own:
                continue
            if len(names) == 1 and names[0].startswith("lightning.") and names[0].endswith(classes):
                kept.setdefault(key, []).append(item)
            else:
                log.warning("%s is left out: to resume with it, add --config %s", names[0], config)
    return kept


def _class_names(node: Any) -> Iterator[str]:
    """The `module.Class` and `file.py:Class` names in a config."""
    if isinstance(node, str) and re.search(r"[.:][A-Z]\w*$", node):
        yield node
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _class_names(child)


def _label(source: str) -> str:
    path = find_config(source)
    return path.stem if path == Path(source).expanduser() else source.removesuffix(".yaml")
