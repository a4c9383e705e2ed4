"""`fit`, `validate` and `test`: from a request to a finished run folder."""

from pathlib import Path

from lightning.pytorch.utilities.exceptions import MisconfigurationException

from lutbench.errors import LutbenchError, exit_status
from lutbench.experiments.experiment import Experiment
from lutbench.experiments.fitting import AlreadyTrained, fit
from lutbench.experiments.reports import score
from lutbench.experiments.request import Request, make_request, parse_request
from lutbench.memory import reuse_freed_memory

__all__ = ["AlreadyTrained", "Experiment", "check", "run", "run_file"]


def check(request: Request) -> Experiment:
    """Build a request's parts and look for its data, without running it."""
    if isinstance(request, list):
        old = check(parse_request("fit", request))
        return old.resolved, old.model.trainable
    experiment = Experiment(request)
    experiment.dataset.clips(experiment.dataset.test_on)
    if request.command == "fit" and experiment.model.trainable:
        experiment.dataset.clips("train")
    return experiment


def run_file(command: str, config: Path, folder: Path) -> int:
    """Do as `lutbench COMMAND --config CONFIG --run_dir FOLDER` does, and return its exit status."""
    return exit_status(lambda: run(command, make_request(command, [str(config), {"run_dir": str(folder)}])))


def run(command: str, request: Request) -> Path:
    """Run `fit`, `validate` or `test`, and return its folder."""
    reuse_freed_memory(any_size=command == "fit")
    try:
        with Experiment(request) as experiment:
            return fit(experiment) if command == "fit" else score(experiment, command, None, request.checkpoint)
    except MisconfigurationException as error:
        raise LutbenchError(f"trainer: {error}") from error
