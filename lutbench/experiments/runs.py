"""Run folders: every command gets its own, so none overwrites another's files."""

import hashlib
import itertools
import os
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path

from lutbench.errors import LutbenchError
from lutbench.experiments.identity import folder_name
from lutbench.files import write_file

DEFAULT_ROOT = Path("runs")


def new_run_folder(root: Path, name: str, command: str) -> Path:
    """Create `root/NAME/COMMAND-N` with the first free N. Safe when several runs start at once."""
    parent = root / folder_name(name)
    parent.mkdir(parents=True, exist_ok=True)
    for number in itertools.count(1):
        with suppress(FileExistsError):
            (folder := parent / f"{command}-{number}").mkdir()
            break
    return folder


def is_newest_state(checkpoint: Path) -> bool:
    """Whether this is the `last.ckpt` of a run's folder."""
    return checkpoint.name == "last.ckpt" and checkpoint.with_name("config.yaml").is_file()


def only_fit_in(folder: Path, writes: bool) -> AbstractContextManager[object]:
    """Keep a second `fit` out of the folder. Of a run's processes, only the one that `writes` takes the lock."""
    from filelock import FileLock, Timeout

    try:
        return FileLock(folder / ".fit.lock").acquire(timeout=0) if writes else nullcontext()
    except Timeout:
        raise LutbenchError(f"another fit is running in {folder}: wait for it, or choose another run_dir") from None


def slurm_job(run: object) -> str | None:
    """Under SLURM, a name for this run within this job, which a requeue keeps. One job may make several runs."""
    job = os.environ.get("SLURM_JOB_ID")
    return f"{job} {hashlib.sha256(repr(run).encode()).hexdigest()[:16]}" if job else None


def was_requeued() -> bool:
    return os.environ.get("SLURM_RESTART_COUNT", "0") != "0"


def note_job(folder: Path, job: str) -> None:
    write_file(folder / ".slurm-job", job)


def requeued_folder(root: Path, name: str, job: str | None) -> Path | None:
    """The folder that this run had before SLURM requeued its job."""
    notes = sorted((root / folder_name(name)).glob("fit-*/.slurm-job")) if job and was_requeued() else []
    return next((note.parent for note in notes if note.read_text() == job), None)
