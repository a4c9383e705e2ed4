"""One `fit` or `test` of a sweep's run. As a program, it is the `fit` of a run on several devices."""

import sys
from contextlib import suppress
from pathlib import Path

from lutbench.errors import exit_status
from lutbench.experiments import commands
from lutbench.experiments.fitting import AlreadyTrained
from lutbench.experiments.request import make_request


def carry_out(command: str, config: Path) -> int:
    """Run a command on a config, in the config's folder, and return its exit status."""

    def run() -> None:
        # The run may have been stopped between its last checkpoint and the note that it had been trained.
        with suppress(AlreadyTrained):
            commands.run(make_request(command, [str(config), {"run_dir": str(config.parent)}]))

    return exit_status(run)


if __name__ == "__main__":
    sys.exit(carry_out("fit", Path(sys.argv[1])))
