"""Carry out runs as one SLURM job array, through submitit."""

import itertools
import logging
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Generator, Sequence
from pathlib import Path
from typing import Any

from lutbench.errors import LutbenchError
from lutbench.experiments.sweep.run import Run

log = logging.getLogger(__name__)

# submitit's own limit is five minutes. A run that reaches the limit is requeued, and resumes.
DEFAULTS = {"time": 24 * 60, "gpus_per_node": 1, "cpus_per_task": 8}
MOST_REQUEUES = 20
_TICKS_PER_QUEUE = 10  # Schedulers are not to be asked often.


def run_on_slurm(runs: Sequence[Run], folder: Path, options: dict[str, Any]) -> Generator[Run, None, None]:
    """Submit the runs with these options of submitit's `SlurmExecutor`, and yield each as its job ends."""
    try:
        import submitit
    except ImportError as error:
        raise LutbenchError("--slurm needs submitit: pip install 'lutbench[slurm]'") from error
    if not shutil.which("sbatch"):
        raise LutbenchError("--slurm needs SLURM's sbatch command, which is not on this machine's PATH")
    executor = submitit.SlurmExecutor(folder / "slurm", max_num_timeout=MOST_REQUEUES)
    try:
        chosen = {"job_name": folder.name} | DEFAULTS | options
        executor.update_parameters(**{key: value for key, value in chosen.items() if value is not None})
        jobs = executor.map_array(_Job(sys.argv), runs)
    except (ValueError, submitit.core.utils.FailedJobError) as error:
        raise LutbenchError(f"slurm: {error}") from error
    log.info("Submitted %d runs from job %s on. They carry on if this command is stopped.", len(runs), jobs[0].job_id)
    waiting = list(zip(jobs, runs, strict=True))
    for tick in itertools.count(1):
        # submitit asks sacct, which a cluster may lack, and takes a job that stopped for one that will not return.
        queue = _queue() if tick % _TICKS_PER_QUEUE == 0 else {job.job_id for job, _ in waiting}
        for job, run in list(waiting):
            if run.state() == "finished" or (job.done() if queue is None else job.job_id not in queue):
                waiting.remove((job, run))
                if not run.log.exists():
                    # The job failed before the run began, and only SLURM's own log says why.
                    run.log.write_text(job.stderr() or f"job {job.job_id} ended as {job.state}", "utf-8")
                yield run
        if not waiting:
            return
        time.sleep(2)


def _queue() -> set[str] | None:
    """This user's jobs that run or wait; None if SLURM does not answer."""
    try:
        command = ["squeue", "--me", "--all", "--noheader", "--array", "--format=%i"]
        return set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())
    except (OSError, subprocess.CalledProcessError):
        return None


class _Job:
    def __init__(self, command_line: list[str]) -> None:
        self.command_line = command_line

    def __call__(self, run: Run) -> None:
        sys.argv = self.command_line  # The result records it.
        # Lightning leaves a job of this name alone, so that only submitit requeues it.
        os.environ["SLURM_JOB_NAME"] = "interactive"
        run.execute()

    def checkpoint(self, run: Run) -> Any:
        """What submitit calls at the time limit or on preemption."""
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self, run)
