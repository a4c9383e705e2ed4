"""Carry out runs on this machine, a bounded number at once."""

import logging
import os
from collections.abc import Generator, Sequence
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

from lutbench.experiments.sweep import processes
from lutbench.experiments.sweep.run import Run

log = logging.getLogger(__name__)

_DOING = {"interrupted": "resuming", "trained": "testing"}


def run_locally(runs: Sequence[Run], jobs: int, gpus: int) -> Generator[Run, None, None]:
    """Yield each run as its process ends, however it ends. The `jobs` slots share the cores and the GPUs."""
    waiting = list(reversed(runs))
    slots: dict[int, tuple[Run, BaseProcess]] = {}
    try:
        while waiting or slots:
            while waiting and len(slots) < jobs:
                slot, run = min(set(range(jobs)) - slots.keys()), waiting.pop()
                log.info("%s: %s in %s", run.label, _DOING.get(run.state(), "starting"), run.folder)
                environment = _share(slot, jobs, gpus if run.on_one_device else 0)
                slots[slot] = run, processes.start(_execute, run, environment=environment)
            wait([process.sentinel for _, process in slots.values()])
            for slot, (run, process) in list(slots.items()):
                if not process.is_alive():
                    del slots[slot]
                    if process.exitcode and process.exitcode < 0:
                        with run.log.open("a") as file:
                            print(f"\nkilled by signal {-process.exitcode}", file=file)
                    yield run
    finally:
        for _, process in slots.values():
            process.kill()
            process.join()


def _share(slot: int, jobs: int, gpus: int) -> dict[str, str]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    environment = {"OMP_NUM_THREADS": os.environ.get("OMP_NUM_THREADS") or str(max(1, cores // jobs))}
    if gpus:
        visible = os.environ.get("CUDA_VISIBLE_DEVICES")
        environment["CUDA_VISIBLE_DEVICES"] = visible.split(",")[slot % gpus] if visible else str(slot % gpus)
    return environment


def _execute(run: Run) -> None:
    import cv2
    import torch

    # These libraries read the variable when they were imported, before this process was forked.
    threads = int(os.environ["OMP_NUM_THREADS"].partition(",")[0])
    torch.set_num_threads(threads)
    cv2.setNumThreads(threads)
    run.execute()
