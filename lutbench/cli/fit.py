"""`lutbench fit`: train a model from a config."""

from lutbench.cli.settings import run_command


def main(args: list[str]) -> None:
    run_command("fit", args)
