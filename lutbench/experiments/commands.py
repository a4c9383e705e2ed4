"""`fit`, `validate` and `test`: from a request to a finished run folder."""

from pathlib import Path

from lightning.pytorch.utilities.exceptions import MisconfigurationException

from lutbench.errors import LutbenchError
from lutbench.experiments.experiment import Experiment
from lutbench.experiments.fitting import AlreadyTrained, fit
from lutbench.experiments.reports import score
from lutbench.experiments.request import Request
from lutbench.memory import reuse_freed_memory

__all__ = ["AlreadyTrained", "Experiment", "check", "run"]


def check(request: Request) -> Experiment:
    """Build a request's parts and look for its data, without running it."""
    experiment = Experiment(request)
    experiment.dataset.clips(experiment.dataset.test_on)
    if request.command == "fit" and experiment.model.trainable:
        experiment.dataset.clips("train")
    return experiment


def run(command: str, request: Request) -> Path:
    """Run `fit`, `validate` or `test`, and return its folder."""
    reuse_freed_memory(any_size=command == "fit")
    try:
        with Experiment(request) as experiment:
            return fit(experiment) if command == "fit" else score(experiment, command, None, request.checkpoint)
    except MisconfigurationException as error:
        raise LutbenchError(f"trainer: {error}") from error
