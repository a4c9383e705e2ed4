"""`lutbench test`: score a checkpoint on test data and write a result file."""

from lutbench.cli.settings import run_command


def main(args: list[str]) -> None:
    run_command("test", args)
