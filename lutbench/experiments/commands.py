"""`fit`, `validate` and `test`: from a request to a finished run folder."""

import logging
from pathlib import Path

import lightning as L
from lightning.pytorch.utilities import rank_zero_only
from lightning.pytorch.utilities.exceptions import MisconfigurationException

from lutbench.data import Split
from lutbench.errors import LutbenchError, exit_status
from lutbench.experiments.experiment import Experiment
from lutbench.experiments.reports import Report, print_scores
from lutbench.experiments.request import Request, make_request, parse_request
from lutbench.experiments.runs import DEFAULT_ROOT, new_run_folder
from lutbench.memory import reuse_freed_memory
from lutbench.models import Checkpoint, read_checkpoint
from lutbench.spec.yaml_files import yaml_text
from lutbench.training.callbacks import KeepBestAndLast, ValidateAtEnd
from lutbench.training.module import Diverged

log = logging.getLogger(__name__)


def check(request: Request) -> Experiment:
    """Build a request's parts and look for its data, without running it."""
    if isinstance(request, list):
        old = check(parse_request("fit", request))
        return old.resolved, old.model.trainable
    experiment = Experiment(request)
    experiment.dataset.clips(experiment.dataset.test_on)
    if request.command == "fit" and experiment.model.trainable:
        experiment.dataset.clips("train")
    return experiment


def run_file(command: str, config: Path, folder: Path) -> int:
    """Do as `lutbench COMMAND --config CONFIG --run_dir FOLDER` does, and return its exit status."""
    return exit_status(lambda: run(command, make_request(command, [str(config), {"run_dir": str(folder)}])))


def run(command: str, request: Request) -> Path:
    """Run `fit`, `validate` or `test`, and return its folder."""
    reuse_freed_memory(any_size=command == "fit")
    experiment = Experiment(request)
    try:
        if command == "fit":
            return _fit(experiment, request.checkpoint)
        if request.checkpoint is None and experiment.model.trainable:
            raise LutbenchError(f"this model has weights to learn: {command} needs a --ckpt_path")
        experiment.data.clips(_SPLITS[command])
        if request.checkpoint is not None:
            request.checkpoint.load_into(experiment.model.network)
        folder = _open_folder(experiment, command)
        _score(experiment, command, folder, request.checkpoint)
        return folder
    except MisconfigurationException as error:
        raise LutbenchError(f"trainer: {error}") from error


_SPLITS: dict[str, Split] = {"validate": "validation", "test": "test"}


def _fit(experiment: Experiment, start: Checkpoint | None) -> Path:
    model, data, options = experiment.model, experiment.data, experiment.settings.trainer
    if not model.trainable:
        raise LutbenchError("this model has nothing to train: run `lutbench test` on it")
    if options.max_steps == -1 and options.max_epochs is None and options.max_time is None:
        raise LutbenchError("say how long to train: set trainer.max_steps, max_epochs or max_time")
    data.clips("validation")
    if experiment.settings.test_after_fit:
        data.clips("test")
    model.check(data)

    folder = experiment.settings.run_dir
    if folder is not None and (folder / "last.ckpt").is_file():
        if start is not None and not start.path.samefile(folder / "last.ckpt") and start.path.suffix == ".ckpt":
            raise LutbenchError(f"{folder} already holds a run: resume that, or choose another run_dir")
        start = read_checkpoint(folder / "last.ckpt")
        if any(start.config.get(key) != experiment.resolved[key] for key in ("model", "seed_everything")):
            raise LutbenchError(f"{folder} holds a run of another model or seed: choose another run_dir")
    elif folder is None and start is not None and _resumes_in_place(start.path, options.default_root_dir):
        folder = start.path.parent
    # Weights alone are a starting point; a full checkpoint also restores the step and the optimiser.
    resume = start.path if start is not None and start.path.suffix.lower() != ".safetensors" else None
    if start is not None:
        start.load_into(model.network, to_train=resume is None)

    folder = _open_folder(experiment, "fit", folder)
    keeper = KeepBestAndLast(folder, model.validation.scorer.metrics[0])
    keeping = options.enable_checkpointing is not False and not options.fast_dev_run
    trainer = experiment.new_trainer("fit", folder, [ValidateAtEnd(), *([keeper] if keeping else [])])
    if trainer.is_global_zero:
        count = sum(parameter.numel() for parameter in model.network.parameters())
        log.info(
            "Training %s (%s parameters) on %s, in %s",
            experiment.settings.name,
            f"{count:,}",
            data.dataset.name,
            folder,
        )
    try:
        trainer.fit(model, datamodule=data, ckpt_path=resume, weights_only=True)
    except Diverged as error:
        last = keeper.folder / "last.ckpt"
        kept = f"The last good checkpoint is {last}" if last.is_file() else "No checkpoint had been written yet"
        raise LutbenchError(f"training stopped: {error}. {kept}") from error

    folder = keeper.folder
    best = next((path for name in ("best.ckpt", "last.ckpt") if (path := folder / name).is_file()), None)
    if trainer.is_global_zero and best is not None:
        if keeper.best:
            title = f"Validation on {data.dataset.name}, best at step {keeper.best['step']}"
            print_scores(title, keeper.best["input"], keeper.best["scores"])
            print(f"Pictures: {folder / 'pictures' / 'validation'}")
        print(f"Checkpoint: {best}")
    if experiment.settings.test_after_fit and best is not None:
        chosen = read_checkpoint(best)
        chosen.load_into(model.network)
        _score(experiment, "test", folder, chosen)
    return folder


def _resumes_in_place(checkpoint: Path, root: str | Path | None) -> bool:
    """Only from a run's newest state, so that nothing later is overwritten."""
    under_root = root is None or checkpoint.resolve().is_relative_to(Path(root).resolve())
    return checkpoint.name == "last.ckpt" and checkpoint.with_name("config.yaml").is_file() and under_root


def _score(experiment: Experiment, command: str, folder: Path, checkpoint: Checkpoint | None) -> None:
    report = Report(folder, experiment.resolved, experiment.dataset, checkpoint.steps if checkpoint else 0)
    trainer: L.Trainer = experiment.new_trainer(command, folder, [report])
    getattr(trainer, command)(experiment.model, datamodule=experiment.data, verbose=False)


def _open_folder(experiment: Experiment, command: str, folder: Path | None = None) -> Path:
    folder = folder or experiment.settings.run_dir
    root = Path(experiment.settings.trainer.default_root_dir or DEFAULT_ROOT).expanduser()
    if getattr(rank_zero_only, "rank", 0) > 0:
        return folder or root  # Only the first process writes.
    folder = folder or new_run_folder(root, experiment.settings.name, command)
    folder.mkdir(parents=True, exist_ok=True)
    if command == "fit" or not (folder / "config.yaml").exists():
        (folder / "config.yaml").write_text(yaml_text(experiment.resolved), "utf-8")
    return folder
