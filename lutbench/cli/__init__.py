"""The `lutbench` command. A subcommand's module, with its `main(args)`, is imported only when it runs."""

import importlib
import signal
import sys
from collections.abc import Sequence

from lutbench.errors import exit_status, unknown

COMMANDS = {
    "enhance": "brighten a dark video, photo or folder",
    "stylize": "give a video, photo or folder the look of a photo",
    "apply": "apply LUT files to a video, photo or folder",
    "compare": "make a sheet of one frame under several LUTs, or beside other files",
    "lut": "convert, compose or draw LUT files",
    "fit": "train a model from a config",
    "validate": "score a checkpoint on validation data",
    "test": "score a checkpoint on test data and write a result file",
    "export": "write a checkpoint as compact weights or as ONNX",
    "sweep": "run the variants, grid and seeds of a sweep file",
    "leaderboard": "make tables and a page from result files",
    "paper": "make a paper's LaTeX table and comparison figure from results",
    "slices": "draw the 4D LUT and the prior map that a model predicts for a picture",
    "score": "measure the quality of any images or videos",
    "plugins": "list the installed plugins, or show one's arguments",
    "fetch": "download weights and metric parameters for offline use",
    "bench": "time lutbench beside the peers that are installed",
}


def main(args: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    command, *rest = list(sys.argv[1:] if args is None else args) or ["--help"]
    if command in ("-h", "--help"):
        print(_usage())
        return 0
    if command == "--version":
        from importlib.metadata import version

        print(f"lutbench {version('lutbench')}")
        return 0

    if args is None:
        # Being killed then cleans up as Ctrl-C does, and leaves no partial file.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    return exit_status(lambda: _run(command, rest))


def _run(command: str, args: list[str]) -> int | None:
    if command not in COMMANDS:
        raise unknown("command", command, COMMANDS)
    if command in ("fit", "validate", "test"):
        return importlib.import_module("lutbench.cli.settings").run_command(command, args)
    return importlib.import_module(f"lutbench.cli.{command}").main(args)


def _usage() -> str:
    rows = "\n".join(f"  {name:<13}{summary}" for name, summary in COMMANDS.items())
    return (
        "usage: lutbench COMMAND [ARGUMENTS]\n\nLearned lookup tables for video.\n\n"
        f"commands:\n{rows}\n\n`lutbench COMMAND --help` describes one command."
    )
