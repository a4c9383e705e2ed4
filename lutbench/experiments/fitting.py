"""`fit`: where a run goes, what it starts from, what is refused, and the training itself."""

import logging
import shlex
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import lightning as L

from lutbench import registry, spec
from lutbench.errors import LutbenchError
from lutbench.experiments import lineage, runs
from lutbench.experiments.experiment import Experiment
from lutbench.experiments.reports import print_scores, score
from lutbench.models import Checkpoint, read_checkpoint
from lutbench.training import LUTModule
from lutbench.training.callbacks import KeepBestAndLast, NoStepsLeft, ValidateAtEnd
from lutbench.training.module import Diverged
from lutbench.training.stopping import StopOnSignal, Stopped

log = logging.getLogger(__name__)


class AlreadyTrained(LutbenchError):
    """The checkpoint has had all the steps that were asked for."""


def fit(experiment: Experiment) -> None:
    """Train, or resume, and then test if that was asked for."""
    _check(experiment)
    settings, start = experiment.settings, experiment.request.checkpoint
    job = runs.slurm_job([experiment.resolved, start and start.path])
    requeued = runs.requeued_folder(experiment.root, settings.name, job)
    folder: Any = settings.run_dir or requeued or _own_folder(start, settings.trainer.default_root_dir)
    exists = folder is not None and folder.is_dir()
    with ExitStack() as held:
        if exists:
            held.enter_context(runs.only_fit_in(folder, experiment.writes))
            start = _resume_point(experiment, folder, start, requeued is not None)
        if start is not None:
            start.load_into(experiment.model.network, to_train=not start.resumes)
        try:
            if start is not None and start.resumes and 0 <= settings.trainer.max_steps <= start.steps:
                raise _already_trained(start)
            folder = experiment.open_folder(folder)
            if not exists:
                held.enter_context(runs.only_fit_in(folder, experiment.writes))
            if job and experiment.writes:
                runs.note_job(folder, job)
            folder = _train(experiment, folder, start)
        except AlreadyTrained:
            if not (exists and _first_in(folder, "best.ckpt", "last.ckpt")):
                raise
            # Stopped after its last step, a run still owes its test. And a requeued script must get past this line.
            untested = settings.test_after_fit and not (folder / "result.json").exists()
            if not (untested or runs.was_requeued()):
                raise
        if (best := _first_in(folder, "best.ckpt", "last.ckpt")) is not None:
            if experiment.writes:
                print(f"Checkpoint: {best}")
            if settings.test_after_fit:
                score(experiment, "test", folder, read_checkpoint(best))


def _check(experiment: Experiment) -> None:
    options = experiment.settings.trainer
    if not experiment.model.trainable:
        raise LutbenchError("this model has nothing to train: run `lutbench test` on it")
    if options.max_steps == -1 and options.max_epochs is None and options.max_time is None:
        raise LutbenchError("say how long to train: set trainer.max_steps, max_epochs or max_time")
    experiment.data.clips("validation")
    if experiment.settings.test_after_fit:
        experiment.data.clips("test")
    experiment.model.check(experiment.data)


def _own_folder(start: Checkpoint | None, root: str | Path | None) -> Path | None:
    """A run resumes in place only from its newest state, so that nothing later is overwritten."""
    if start is None or not runs.is_newest_state(start.path):
        return None
    return start.path.parent if root is None or start.path.resolve().is_relative_to(Path(root).resolve()) else None


def _resume_point(experiment: Experiment, folder: Path, start: Checkpoint | None, requeued: bool) -> Checkpoint | None:
    """What to go on from in a folder that exists, once it is known to hold this run and no other."""
    newest = _first_in(folder, "last.ckpt", "best.ckpt")
    if newest is None:
        if (folder / "result.json").exists():
            raise LutbenchError(f"{folder} holds another run's result: choose another run_dir")
        return start
    own = start if start is not None and start.path.samefile(newest) else read_checkpoint(newest)
    if start is not None and own is not start and not requeued:
        earlier = own.training[:-1] if own.training else None
        if start.resumes or (earlier is not None and earlier[: len(stages := lineage.stages_of(start))] != stages):
            raise LutbenchError(f"{folder} already holds a run: resume that, or choose another run_dir")
    if experiment.settings.run_dir is not None and not _same_model(own, experiment):
        raise LutbenchError(f"{folder} holds a run of another model or seed: choose another run_dir")
    if not lineage.same_clips(own, experiment):
        raise LutbenchError(f"{folder} holds a run that was trained on other data: give this one a new --run_dir")
    return own


def _same_model(checkpoint: Checkpoint, experiment: Experiment) -> bool:
    def trained(config: dict[str, Any]) -> object:
        # Resolving adds the defaults of arguments that are newer than the checkpoint.
        model = spec.resolve(config["model"], LUTModule, trusted=own_code)
        return config.get("seed_everything"), model["class_path"], model["init_args"] | {"test_metrics": None}

    own_code = {*(experiment.request.trusted or ()), *registry.class_paths(experiment.resolved)}
    if checkpoint.config["model"] == experiment.resolved["model"]:
        return checkpoint.config.get("seed_everything") == experiment.resolved["seed_everything"]
    try:
        return trained(checkpoint.config) == trained(experiment.resolved)
    except LutbenchError:
        return False


def _train(experiment: Experiment, folder: Path, start: Checkpoint | None) -> Path:
    model, options, name = experiment.model, experiment.settings.trainer, experiment.dataset.name
    model.training_stages, model.training_marks = lineage.after(start, experiment)
    # Weights alone are a starting point; a full checkpoint also restores the step and the optimiser.
    resumed = start if start is not None and start.resumes else None
    keeper = KeepBestAndLast(folder, model.validation.scorer.metrics[0])
    callbacks: list[L.Callback] = [ValidateAtEnd()]
    if options.enable_checkpointing is not False and not options.fast_dev_run:
        callbacks += [keeper, StopOnSignal(keeper)]
    trainer = experiment.new_trainer("fit", folder, callbacks)
    if experiment.writes:
        count = sum(parameter.numel() for parameter in model.network.parameters())
        since = f", from step {resumed.steps:,}" if resumed else ""
        data = model.training_stages[-1]["data"]
        log.info(
            "Training %s (%s parameters) on %s, in %s%s", experiment.settings.name, f"{count:,}", data, folder, since
        )
    try:
        trainer.fit(model, datamodule=experiment.data, ckpt_path=resumed.path if resumed else None, weights_only=True)
    except NoStepsLeft:
        pass
    except Diverged as error:
        last = keeper.folder / "last.ckpt"
        kept = f"The last good checkpoint is {last}" if last.is_file() else "No checkpoint had been written yet"
        raise LutbenchError(f"training stopped: {error}. {kept}") from error
    except Stopped:
        if experiment.writes and (folder / "last.ckpt").is_file():
            command = ["lutbench", "fit", "--config", str(folder / "config.yaml"), "--run_dir", str(folder)]
            log.info("Stopped at step %s. To resume:\n  %s", f"{trainer.global_step:,}", shlex.join(command))
        raise KeyboardInterrupt from None
    if resumed and trainer.global_step == resumed.steps:
        raise _already_trained(resumed)
    if keeper.best and experiment.writes:
        title = f"Validation on {name}, best at step {keeper.best['step']}"
        print_scores(title, keeper.best["input"], keeper.best["scores"])
        print(f"Pictures: {folder / 'pictures' / 'validation'}")
    return keeper.folder


def _first_in(folder: Path, *names: str) -> Path | None:
    return next((path for name in names if (path := folder / name).is_file()), None)


def _already_trained(checkpoint: Checkpoint) -> AlreadyTrained:
    return AlreadyTrained(
        f"{checkpoint.path} is at step {checkpoint.steps:,}, so there is nothing left to train. Raise "
        "trainer.max_steps or max_epochs to go on, or start a new run from its weights (see `lutbench export`)"
    )
