"""`lutbench test`: score a checkpoint on test data and write a result file."""

from lutbench.experiments.request import parse_request


def main(args: list[str]) -> None:
    request = parse_request("test", args)
    from lutbench.experiments.commands import run

    run("test", request)
