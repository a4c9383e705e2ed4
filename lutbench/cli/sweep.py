"""`lutbench sweep`: run the variants, grid and seeds of a sweep file, and tabulate them."""

import shlex
from collections import Counter
from functools import partial

from lutbench.cli.parsing import Parser
from lutbench.cli.settings import parse_layers
from lutbench.errors import LutbenchError

_SET_PER_RUN = ("--name", "--run_dir", "--seed_everything", "--test_after_fit", "--print_config")


def main(args: list[str]) -> None:
    parser = Parser(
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
    from lutbench.experiments.sweep.progress import carry_out
    from lutbench.experiments.sweep.slurm import run_on_slurm

    sweep = read_sweep(options.sweep, base=options.base, only=options.only, seeds=options.seeds)
    planned = plan(sweep, *parse_layers(flags))
    if options.dry_run:
        width = max(len(run.label) for run in planned.runs)
        for run in planned.runs:
            command, state = "fit" if run.trains else "test", run.before_the_pick().state()
            print(f"{run.label:<{width}}  {command:<4}  {state:<11}  {shlex.quote(str(run.folder))}")
        return

    if options.slurm:
        limit = {"array_parallelism": options.jobs} if options.jobs else {}
        launch = partial(run_on_slurm, folder=planned.folder, options=sweep.slurm | limit)
    else:
        launch = partial(run_locally, jobs=options.jobs or planned.gpus or 1, gpus=planned.gpus)
    files, failed = carry_out(planned.runs, launch)
    if results := read_results(files):
        # A baseline stands for the point of its grid that was picked, which is the one with the most results.
        names = {run.name for run in planned.runs if run.variant == sweep.baseline}
        counts = Counter(result.name for result in results.values() if result.name in names)
        print(write_leaderboard(results, planned.folder, baselines=[name for name, _ in counts.most_common(1)]))
    if failed:
        raise LutbenchError(f"{len(failed)} of {len(planned.runs)} runs failed: {'; '.join(r.label for r in failed)}")
