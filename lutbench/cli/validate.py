"""`lutbench validate`: score a checkpoint on validation data."""

from lutbench.cli.settings import run_command


def main(args: list[str]) -> None:
    run_command("validate", args)
