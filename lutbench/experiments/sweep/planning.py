"""Check every setting of a sweep before any run starts, and give each run its folder."""

import logging
import multiprocessing
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection
from pathlib import Path

from tqdm import tqdm

from lutbench.errors import LutbenchError
from lutbench.experiments.identity import folder_name
from lutbench.experiments.request import Layers
from lutbench.experiments.sweep import processes
from lutbench.experiments.sweep.definition import Sweep
from lutbench.experiments.sweep.run import Run

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plan:
    folder: Path
    runs: list[Run]
    gpus: int


def plan(sweep: Sweep, layers: Layers, trust: list[str]) -> Plan:
    """The sweep's runs, all of one seed before the next. `layers` apply to each. Nothing is written."""
    settings, gpus = _check_apart(sweep, layers, trust)
    folder = settings[0].folder.parents[1]
    first_with: dict[tuple[str, ...], str] = {}
    places: dict[Path, str] = {}
    for run in settings:
        if (earlier := places.setdefault(run.folder, run.name)) != run.name:
            raise LutbenchError(f"'{run.name}' and '{earlier}' would share a folder: rename one")
        identity = run.folder.name, *(test.digest for test in run.tests)
        if (earlier := first_with.setdefault(identity, run.name)) != run.name:
            log.warning("'%s' has the same config as '%s'", run.name, earlier)
    runs = [
        replace(
            run,
            config=run.config | {"seed_everything": seed},
            folder=folder / folder_name(run.name) / f"seed{seed}-{run.folder.name}",
        )
        for seed in sweep.seeds
        for run in settings
    ]
    return Plan(folder, runs, gpus)


def _check_apart(sweep: Sweep, layers: Layers, trust: list[str]) -> tuple[list[Run], int]:
    """Check in another process, so that this one never pays for importing Lightning."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    process = processes.start(_check_all, sweep, layers, trust, sender)
    sender.close()
    try:
        outcomes = [receiver.recv() for _ in tqdm(sweep.settings, "Checking", delay=2, leave=False, disable=None)]
        gpus = receiver.recv()
    except EOFError:
        raise LutbenchError("checking the runs crashed; none was started") from None
    finally:
        process.kill()
        process.join()
    names_by_fault: dict[str, list[str]] = {}
    for setting, outcome in zip(sweep.settings, outcomes, strict=True):
        if isinstance(outcome, str):
            names_by_fault.setdefault(outcome, []).append(setting.name)
    if names_by_fault:
        faults = (f"  {'; '.join(names)}: {fault}" for fault, names in names_by_fault.items())
        raise LutbenchError("\n".join(["no run was started, because of:", *faults]))
    return outcomes, gpus


def _check_all(sweep: Sweep, layers: Layers, trust: list[str], sender: Connection) -> None:
    import torch

    from lutbench.experiments.sweep.checking import check_setting

    for setting in sweep.settings:
        try:
            sender.send(check_setting(sweep, setting, layers, trust))
        except (LutbenchError, OSError) as error:
            sender.send(str(error))
        except Exception as error:  # A plugin's constructor may raise anything.
            sender.send(f"{type(error).__name__}: {error}")
    sender.send(torch.cuda.device_count())
