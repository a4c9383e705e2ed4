"""`fit`, `validate` and `test`: from a request to a finished run folder."""

from lightning.pytorch.utilities.exceptions import MisconfigurationException

from lutbench.errors import LutbenchError
from lutbench.experiments.experiment import Experiment
from lutbench.experiments.fitting import fit
from lutbench.experiments.reports import score
from lutbench.experiments.request import Request
from lutbench.memory import reuse_freed_memory


def run(request: Request) -> None:
    reuse_freed_memory(any_size=request.command == "fit")
    try:
        with Experiment(request) as experiment:
            if request.command == "fit":
                fit(experiment)
            else:
                score(experiment, request.command, None, request.checkpoint)
    except MisconfigurationException as error:
        raise LutbenchError(f"trainer: {error}") from error
