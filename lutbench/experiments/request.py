"""What `fit`, `validate` or `test` was asked to do: a checkpoint's config, then files, then flags."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lutbench.errors import LutbenchError, unknown
from lutbench.spec.configs import find_config, load_config

if TYPE_CHECKING:
    from lutbench.models import Checkpoint

SETTINGS = ("name", "seed_everything", "run_dir", "test_after_fit", "ckpt_path", "model", "data", "trainer")
_FROM_CHECKPOINT = ("name", "seed_everything", "model", "data")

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
    config = given = load_config(layers)
    for key in given.keys() - SETTINGS:
        raise unknown("setting", key, SETTINGS)
    checkpoint, trusted = None, None
    if path := given.get("ckpt_path"):
        from lutbench.models import read_checkpoint

        checkpoint = read_checkpoint(str(path))
        stored = {key: value for key, value in checkpoint.config.items() if key in _FROM_CHECKPOINT}
        config = load_config([stored, {"trainer": stored_trainer(checkpoint.config.get("trainer", {}))}, *layers])
        trusted = {*trust, *_class_names(given)}
    for section in ("model", "data"):
        if not config.get(section):
            raise LutbenchError(f"no {section} is set: give a --config that has one (see `lutbench {command} --help`)")
    sources = (layer for layer in layers if isinstance(layer, str))
    name = "" if config.get("name") is None else str(config["name"])
    config["name"] = name or "+".join(map(_label, sources)) or "run"
    return Request(command, config, checkpoint, trusted)


def parse_request(command: str, args: Sequence[str]) -> Request:
    return make_request(command, *__import__("lutbench.cli.settings", fromlist=["_"]).parse_layers(args))


def stored_trainer(trainer: dict[str, Any]) -> dict[str, Any]:
    """The trainer's settings that belong to the run and not to the machine. None of them can name code."""
    keys = (
        "max_steps max_epochs precision val_check_interval check_val_every_n_epoch log_every_n_steps "
        "accumulate_grad_batches gradient_clip_val gradient_clip_algorithm"
    )
    return {key: trainer[key] for key in keys.split() if key in trainer}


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
