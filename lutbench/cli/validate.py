"""`lutbench validate`: score a checkpoint on validation data."""

from lutbench.experiments.request import parse_request


def main(args: list[str]) -> None:
    request = parse_request("validate", args)
    from lutbench.experiments.commands import run

    run("validate", request)
