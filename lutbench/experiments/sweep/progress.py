"""Take a planned sweep to its end: train, pick each grid's best on validation data, test, and collect the results."""

import logging
import statistics
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from pathlib import Path

from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from lutbench.experiments.results import SUPERSEDED, read_result
from lutbench.experiments.sweep.run import Run
from lutbench.files import write_file

log = logging.getLogger(__name__)

_WHY_SUPERSEDED = "Tables leave this result out: its code, its data or its grid's pick has changed.\n"

Launcher = Callable[[Sequence[Run]], Generator[Run, None, None]]
"""Carries runs out, and yields each as it ends."""


def carry_out(runs: list[Run], launch: Launcher) -> tuple[list[Path], list[Run]]:
    """Finish what is left of these runs. Returns their result files, and the runs that failed."""
    failed = _finish([run.before_the_pick() for run in runs], launch, "runs")
    picked = _pick([run for run in runs if run.trial])
    if picked:
        failed += _finish([run for run in runs if run.name in picked], launch, "tests of the picked points")
    results = []
    for run in runs:
        tests = [*filter(None, [run.trial]), *(run.tests if run.name in picked or not run.trial else [])]
        results += [test.result(run.folder) for test in tests if test.is_current(run.folder)]
    for run in {run.name: run for run in runs}.values():
        _mark_superseded(run, lost=bool(run.trial) and run.name not in picked)
    return results, failed


def _finish(runs: list[Run], launch: Launcher, what: str) -> list[Run]:
    """Report each run as it ends, and return those that failed."""
    for run in runs:
        run.prepare()
    left = [run for run in runs if run.state() != "finished"]
    log.info("%d of %d %s are finished; %d to go", len(runs) - len(left), len(runs), what, len(left))
    failed: list[Run] = []
    if not left:
        return failed
    with logging_redirect_tqdm([logging.getLogger("lutbench")]), closing(launch(left)) as ended:
        for count, run in enumerate(tqdm(ended, "Runs", len(left), leave=False, unit="run", disable=None), 1):
            if run.state() == "finished":
                log.info("%s: finished (%d of %d)", run.label, count, len(left))
            else:
                log.error("%s: FAILED (%d of %d): %s. See %s", run.label, count, len(left), run.last_words(), run.log)
                failed.append(run)
    return failed


def _pick(runs: list[Run]) -> set[str]:
    """The name of each variant's best point, by the first validation metric's mean over all the seeds.

    Points that differ in their validation data or metric do not compete.
    """
    points: dict[str, list[Run]] = {}
    for run in runs:
        points.setdefault(run.name, []).append(run)
    contests: dict[tuple[str, ...], dict[str, float]] = {}
    for name, seeds in points.items():
        results = [
            read_result(run.trial.result(run.folder)) for run in seeds if run.trial and run.trial.is_current(run.folder)
        ]
        if len(results) < len(seeds):
            continue
        first, key = results[0], next(iter(results[0].scores))
        scores = [score for result in results if (score := result.scores[key]) is not None]
        if len(scores) == len(seeds):
            contest = contests.setdefault((key, seeds[0].variant, first.fingerprint, first.protocol), {})
            contest[name] = statistics.fmean(scores) * (1 if first.higher_is_better[key] else -1)
        else:
            log.warning("%s cannot be picked: its validation %s is not available", name, key)
    picked = set()
    for (key, *_), merits in contests.items():
        picked.add(best := max(merits, key=merits.__getitem__))
        log.info("Picked %s: the best of %d by validation %s", best, len(merits), key)
    return picked


def _mark_superseded(run: Run, lost: bool) -> None:
    """Keep out of later tables this setting's results from older code or data, and the tests of a point that lost."""
    _, config, contents = run.folder.name.split("-")
    planned = {test.place: test for test in filter(None, [run.trial, *run.tests])}
    for folder in run.folder.parent.glob(f"seed*-{config}-*"):
        for result in folder.rglob("result.json"):
            test = planned.get("/".join(result.parent.relative_to(folder).parts))
            outdated = test is not None and (not test.is_current(folder) or (lost and test is not run.trial))
            if outdated or not folder.name.endswith(contents):
                write_file(result.with_name(SUPERSEDED), _WHY_SUPERSEDED)
            elif test is not None:
                result.with_name(SUPERSEDED).unlink(missing_ok=True)
