"""`lutbench fit`: train a model from a config."""

from lutbench.experiments.request import parse_request


def main(args: list[str]) -> None:
    request = parse_request("fit", args)
    from lutbench.experiments.commands import run

    run("fit", request)
