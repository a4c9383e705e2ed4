"""What `fit`, `validate` or `test` was asked to do: a checkpoint's config, then files, then flags."""

import argparse
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lutbench.errors import LutbenchError, unknown
from lutbench.spec.configs import find_config, flag_overlay, load_config, named_configs

if TYPE_CHECKING:
    from lutbench.models import Checkpoint

SETTINGS = ("name", "seed_everything", "run_dir", "test_after_fit", "ckpt_path", "model", "data", "trainer")

_EPILOG = """\
Any setting of a config is also a flag, and flags win:
  --data.root FOLDER             the dataset's folder
  --model.lr 1e-3                an argument of a plugin; `lutbench plugins NAME` lists them
  --model.generator=NAME         another plugin
  --model.losses.smooth=null     drop a loss
  --trainer.max_steps 1000       any argument of Lightning's Trainer
  --trainer.default_root_dir DIR where run folders go (default: runs)
  --run_dir FOLDER               exactly this run folder; `fit` resumes in it
  --name NAME                    the run's name, and its row on the leaderboard
  --seed_everything N            the seed (default: 0)
  --test_after_fit true          test the best checkpoint when training ends

installed configs:
"""


@dataclass(frozen=True)
class Request:
    #: Merged, but not yet checked against the plugins.
    config: dict[str, Any]
    checkpoint: "Checkpoint | None"
    #: The unregistered code that may be imported; None when everything comes from the user.
    trusted: set[str] | None
    #: Flags that reach inside the trainer's loggers and callbacks, left to LightningCLI.
    trainer_flags: list[str]
    print_config: bool


def parse_request(command: str, args: Sequence[str]) -> Request:
    options, flags = _parser(command, "-h" in args or "--help" in args).parse_known_args(args)
    layers: list[Any] = list(options.config)
    trainer_flags = []
    for key, text in _pairs(flags):
        if key.startswith("trainer.") and (key.count(".") > 1 or key.endswith("+")):
            trainer_flags.append(f"--{key}={text}")
        else:
            layers.append(flag_overlay(key, text))

    config = given = load_config(layers)
    for key in given.keys() - SETTINGS:
        raise unknown("setting", key, SETTINGS)
    checkpoint, trusted = None, None
    if path := options.ckpt_path or given.get("ckpt_path"):
        from lutbench.models import read_checkpoint

        checkpoint = read_checkpoint(str(path))
        stored = {
            key: value
            for key, value in checkpoint.config.items()
            if key in ("name", "seed_everything", "model", "data")
        }
        config = load_config([stored, {"trainer": stored_trainer(checkpoint.config.get("trainer", {}))}, *layers])
        trusted = {*options.trust, *_class_names(given)}
    for section in ("model", "data"):
        if not config.get(section):
            raise LutbenchError(f"no {section} is set: give a --config that has one (see `lutbench {command} --help`)")
    config["name"] = config.get("name") or "+".join(map(_label, options.config)) or "run"
    return Request(config, checkpoint, trusted, trainer_flags, options.print_config)


def stored_trainer(trainer: dict[str, Any]) -> dict[str, Any]:
    """The trainer's settings that belong to the run and not to the machine. None of them can name code."""
    keys = (
        "max_steps max_epochs precision val_check_interval check_val_every_n_epoch log_every_n_steps "
        "accumulate_grad_batches gradient_clip_val gradient_clip_algorithm"
    )
    return {key: trainer[key] for key in keys.split() if key in trainer}


def _parser(command: str, list_configs: bool) -> argparse.ArgumentParser:
    names = [name for name in named_configs() if not name.startswith("sweeps/")] if list_configs else []
    parser = argparse.ArgumentParser(
        f"lutbench {command}",
        usage="%(prog)s --config NAME_OR_FILE [--config OVERLAY ...] [--ckpt_path FILE] [--dotted.flag VALUE]",
        epilog=_EPILOG + "\n".join(f"  {name}" for name in names).replace("%", "%%"),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add(
        "-c",
        "--config",
        action="append",
        default=[],
        metavar="NAME_OR_FILE",
        help="later ones merge into earlier ones",
    )
    add("--ckpt_path", metavar="FILE", help="the checkpoint to resume or score; it brings its own config")
    add(
        "--trust",
        action="append",
        default=[],
        metavar="CODE",
        help="a file or module that the checkpoint may import",
    )
    add("--print_config", action="store_true", help="print the full config and stop")
    return parser


def _pairs(flags: list[str]) -> Iterator[tuple[str, str]]:
    words = iter(flags)
    for word in words:
        if not word.startswith("--"):
            raise LutbenchError(f"unexpected argument '{word}': a config goes after --config")
        key, equals, text = word[2:].partition("=")
        if not equals:
            text = next(words, "--")
            if text.startswith("--"):
                raise LutbenchError(f"{word} needs a value")
        yield key, text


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
