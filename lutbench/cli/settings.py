"""`fit`, `validate` and `test`. A sweep takes their arguments too: configs, a checkpoint and dotted flags."""

import argparse
import re
from collections.abc import Sequence
from typing import Any

from lutbench.cli.options import add_trust
from lutbench.cli.parsing import Parser
from lutbench.errors import LutbenchError
from lutbench.experiments.request import Layers, make_request
from lutbench.spec.configs import flag_overlay, named_configs
from lutbench.spec.yaml_files import yaml_text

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
  --save_outputs true            keep every frame that a test scores, in outputs/
  --outputs FOLDER --name NAME   test what other code wrote, in place of a model

installed configs:
"""


def run_command(command: str, args: Sequence[str]) -> None:
    options = _parse(command, args)
    request = make_request(command, options.layers, options.trust)
    from lutbench.experiments import commands

    if options.print_config:
        print(yaml_text(commands.Experiment(request).resolved), end="")
    else:
        commands.run(request)


def parse_layers(args: Sequence[str]) -> tuple[Layers, list[str]]:
    """The configs and flags as layers for `make_request`, and the code to trust."""
    options = _parse("fit", args)
    return options.layers, options.trust


def _parse(command: str, args: Sequence[str]) -> argparse.Namespace:
    parser = _parser(command, "-h" in args or "--help" in args)
    # Which settings exist depends on the plugins, so each flag is declared as it comes, and checked later.
    for flag in {word.partition("=")[0] for word in args if re.match(r"--\w", word)} - parser.declared():
        parser.add_argument(flag, action=_Setting, nargs="?", dest="flags", default=[], help=argparse.SUPPRESS)
    options, strays = parser.parse_known_args(args)
    if strays:
        raise LutbenchError(f"unexpected argument '{strays[0]}': a config goes after --config")
    start = [{"ckpt_path": options.ckpt_path}] if options.ckpt_path else []
    options.layers = [*options.config, *getattr(options, "flags", []), *start]
    return options


class _Setting(argparse.Action):
    def __call__(self, parser: Any, namespace: argparse.Namespace, text: Any, flag: str | None = None) -> None:
        if text is None:
            raise LutbenchError(f"{flag} needs a value")
        key = str(flag).removeprefix("--")
        overlay = flag_overlay(key, text)
        # Mappings merge and `key+` appends, so those can be given twice.
        if not isinstance(overlay[key], dict) and not key.endswith("+"):
            parser.once(f"--{key.replace('.init_args', '')}", text)
        namespace.flags = [*namespace.flags, overlay]


def _parser(command: str, list_configs: bool) -> Parser:
    names = [name for name in named_configs() if not name.startswith("sweeps/")] if list_configs else []
    parser = Parser(
        f"lutbench {command}",
        usage="%(prog)s --config NAME_OR_FILE [--config OVERLAY ...] [--ckpt_path FILE] [--dotted.flag VALUE]",
        epilog=_EPILOG + "\n".join(f"  {name}" for name in names).replace("%", "%%"),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("-c", "--config", action="append", default=[], metavar="NAME_OR_FILE", help="later ones merge into earlier")
    add("--ckpt_path", metavar="FILE", help="the checkpoint to resume or score; it brings its own config")
    add_trust(parser)
    add("--print_config", action="store_true", help="print the full config and stop")
    return parser
