"""`lutbench sweep`: run the variants, grid and seeds of a sweep file, and tabulate them."""

import argparse
import logging
import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING

from lutbench.errors import LutbenchError

if TYPE_CHECKING:
    from lutbench.experiments.sweep.run import Run

log = logging.getLogger(__name__)

_SET_PER_RUN = ("--name", "--run_dir", "--seed_everything", "--test_after_fit", "--print_config")


def main(args: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="lutbench sweep",
        usage="%(prog)s SWEEP [options] [--config OVERLAY ...] [--dotted.flag VALUE ...]",
        description="Train and test each run of a sweep. Run it again to finish what is left.",
        epilog="Other flags, such as --data.root FOLDER or --config OVERLAY, go to every run. "
        "Runs are written under --trainer.default_root_dir (default: runs).",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("sweep", metavar="SWEEP", help="a sweep file, or an installed one such as sweeps/table4")
    add("--dry_run", action="store_true", help="check and list the runs, and start none")
    add("--jobs", type=int, metavar="N", help="runs at once (default: one per GPU, or one)")
    add("--base", action="append", default=[], metavar="CONFIG", help="in place of the sweep's base")
    add("--only", action="append", default=[], metavar="VARIANT", help="this variant alone; may be repeated")
    add("--seeds", type=int, nargs="+", default=[], metavar="N", help="in place of the sweep's seeds")
    add("--slurm", action="store_true", help="submit the runs as a SLURM job array, and wait for them")
    options, flags = parser.parse_known_args(args)
    if options.jobs is not None and options.jobs < 1:
        raise LutbenchError(f"--jobs must be at least 1, not {options.jobs}")
    for flag in {flag.partition("=")[0] for flag in flags}.intersection(_SET_PER_RUN):
        raise LutbenchError(f"a sweep sets {flag} for each run; see --seeds and --trainer.default_root_dir")

    from lutbench.experiments.leaderboard import write_leaderboard
    from lutbench.experiments.results import read_results
    from lutbench.experiments.sweep.definition import read_sweep
    from lutbench.experiments.sweep.local import run_locally
    from lutbench.experiments.sweep.planning import plan
    from lutbench.experiments.sweep.slurm import run_on_slurm

    sweep = read_sweep(options.sweep, base=options.base, only=options.only, seeds=options.seeds)
    planned = plan(sweep, flags)
    if options.dry_run:
        width = max(len(run.label) for run in planned.runs)
        for run in planned.runs:
            print(f"{run.label:<{width}}  {run.command:<4}  {run.state():<11}  {shlex.quote(str(run.folder))}")
        return

    left = [run for run in planned.runs if not _take_if_done(run)]
    log.info("%d of %d runs are finished; %d to go", len(planned.runs) - len(left), len(planned.runs), len(left))
    failed = []
    if left and options.slurm:
        limit = {"array_parallelism": options.jobs} if options.jobs else {}
        failed = _follow(run_on_slurm(left, planned.folder, sweep.slurm | limit), len(left))
    elif left:
        failed = _follow(run_locally(left, options.jobs or planned.gpus or 1, planned.gpus), len(left))
    if results := read_results(run.result for run in planned.runs if run not in failed):
        print(write_leaderboard(results, planned.folder))
    if failed:
        raise LutbenchError(f"{len(failed)} of {len(planned.runs)} runs failed: {'; '.join(r.label for r in failed)}")


def _take_if_done(run: "Run") -> bool:
    run.prepare()
    if done := run.state() in ("finished", "reusable"):
        run.reuse()
    return done


def _follow(ended: Iterator["Run"], total: int) -> list["Run"]:
    """Report each run as it ends, and return those that failed."""
    from contextlib import closing

    from tqdm import tqdm
    from tqdm.contrib.logging import logging_redirect_tqdm

    failed = []
    with logging_redirect_tqdm([logging.getLogger("lutbench")]), closing(ended):  # type: ignore[type-var]
        for count, run in enumerate(tqdm(ended, "Runs", total, leave=False, unit="run", disable=None), 1):
            if run.state() == "finished":
                log.info("%s: finished (%d of %d)", run.label, count, total)
            else:
                log.error("%s: FAILED (%d of %d): %s. See %s", run.label, count, total, run.last_words(), run.log)
                failed.append(run)
    return failed
