"""What `validate` and `test` print and write."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import lightning as L

from lutbench.data import Split
from lutbench.errors import LutbenchError
from lutbench.experiments import lineage
from lutbench.experiments.experiment import Experiment
from lutbench.experiments.results import write_result
from lutbench.metrics import ClipScores, Scorer
from lutbench.metrics.report import caveats
from lutbench.models import Checkpoint
from lutbench.spec.classes import entry_of
from lutbench.training.outputs import Outputs
from lutbench.training.pictures import write_pictures

log = logging.getLogger(__name__)


def score(experiment: Experiment, command: str, folder: Path | None, checkpoint: Checkpoint | None) -> None:
    """Run `validate` or `test` on a checkpoint's weights, in `folder` or else in a new one."""
    model = experiment.model
    if checkpoint is None and model.trainable:
        raise LutbenchError(f"this model has weights to learn: {command} needs a --ckpt_path")
    split: Split = "test" if command == "test" else "validation"
    clips = experiment.data.clips(split)
    if isinstance(model, Outputs):
        model.match(clips)
    if checkpoint is not None:
        checkpoint.load_into(model.network)
    folder = folder or experiment.open_folder()
    trainer = experiment.new_trainer(command, folder, [_Report(experiment, split, folder, checkpoint)])
    getattr(trainer, command)(model, datamodule=experiment.data, verbose=False)


class _Report(L.Callback):
    """Prints the scores and writes the pictures and, after a test, the result file."""

    def __init__(self, experiment: Experiment, split: Split, folder: Path, checkpoint: Checkpoint | None) -> None:
        self.experiment, self.split, self.folder, self.checkpoint = experiment, split, folder, checkpoint
        model = experiment.model
        self.evaluation = model.testing if split == "test" else model.validation
        if not experiment.settings.score_input:
            self.evaluation.of_input = Scorer([])
        elif split == "test":
            metrics = self.evaluation.scorer.metrics
            self.evaluation.of_reference = Scorer(metric for metric in metrics if "reference" not in metric.needs)
        self.stages: lineage.Stages | None = None
        self.overlap: list[str] | None = None
        if checkpoint is not None:
            self.overlap = lineage.overlap(checkpoint, experiment.data, split)
            if checkpoint.steps or checkpoint.training:
                self.stages = lineage.stages_of(checkpoint)
        elif not isinstance(model, Outputs) and next(model.network.parameters(), None) is None:
            self.stages, self.overlap = [], []

    def setup(self, trainer: L.Trainer, pl_module: L.LightningModule, stage: str) -> None:
        if self.experiment.settings.save_outputs:
            self.evaluation.keep_in = trainer.strategy.broadcast(self.folder) / "outputs"

    def teardown(self, trainer: L.Trainer, pl_module: L.LightningModule, stage: str) -> None:
        if not trainer.is_global_zero:
            return
        dataset, evaluation = self.experiment.dataset, self.evaluation
        scored = dataset.test_on if self.split == "test" else self.split
        title = f"{scored.capitalize()} on {dataset.name}, {len(evaluation.outcomes)} clips{self._novelty()}"
        clips = [outcome.output for outcome in evaluation.outcomes.values()]
        print_scores(title, evaluation.input_scores(), evaluation.scores(), clips)
        if self.overlap:
            print(f"Seen in training: {', '.join(self.overlap[:20])}{', ...' * (len(self.overlap) > 20)}")
        pictures = write_pictures(evaluation.pictures, self.folder / "pictures" / self.split)
        if self.split == "test":
            self._write_result(trainer, pictures)
            print(f"Result: {self.folder / 'result.json'}")
        if evaluation.keep_in:
            print(f"Outputs: {evaluation.keep_in}")
        print(f"Pictures: {self.folder / 'pictures' / self.split}")

    def _novelty(self) -> str:
        if self.overlap:
            return f", {len(self.overlap)} of them SEEN in training"
        if self.overlap is None:
            return " (not checked against all the training data, which is not on record)"
        return " unseen in training" if self.stages else ""

    def _write_result(self, trainer: L.Trainer, pictures: list[Path]) -> None:
        model, dataset, config = self.experiment.model, self.experiment.dataset, self.experiment.resolved
        outcomes, device = self.evaluation.outcomes.values(), trainer.strategy.root_device
        entries = [entry_of(type(plugin)) for plugin in self.experiment.plugins()]
        of_the_model: dict[str, Any] = {}
        if not isinstance(model, Outputs):
            of_the_model = {
                "seed": None if config["seed_everything"] is False else config["seed_everything"],
                "steps": self.checkpoint.steps if self.checkpoint else 0,
                "backend": model.network.interpolator.backend(device.type),
                "parameters": sum(parameter.numel() for parameter in model.network.parameters()),
                "flops": self._flops(),
                "seconds_per_frame": sum(one.seconds for one in outcomes) / sum(one.output.frames for one in outcomes),
            }
        write_result(
            self.folder / "result.json",
            name=config["name"],
            metrics=self.evaluation.scorer.metrics,
            output=[outcome.output for outcome in outcomes],
            unchanged=[outcome.unchanged for outcome in outcomes],
            reference=[outcome.reference for outcome in outcomes],
            scene_of=dataset.scene_of,
            dataset=dataset.name + (", validation" if dataset.test_on == "validation" else ""),
            protocol=dataset.protocol,
            fingerprint=self.evaluation.fingerprint(),
            config=config,
            training=self.stages,
            overlap=self.overlap,
            plugins={entry.package: entry.version for entry in entries if entry},
            device=str(device),
            pictures=pictures,
            **of_the_model,
        )

    def _flops(self) -> float | None:
        from lutbench.models.flops import count_flops

        styled = self.experiment.data.clips(self.split)[0].style is not None
        try:
            return count_flops(self.experiment.model.network.eval(), styled)
        except Exception as error:  # A plugin may refuse the sample, which must not cost the test its result.
            log.warning("FLOPs are not counted: %s", error)
            return None


def print_scores(
    title: str,
    before: dict[str, float | None],
    after: dict[str, float | None],
    clips: Sequence[ClipScores] = (),
) -> None:
    """One line per metric: the unchanged input's score and the output's, with the caveats of its `clips`."""
    print(f"{title}:")
    width = max(map(len, after), default=0)
    for key, value in after.items():
        shown = _figure(key, value)
        if value is not None and key in before:
            shown = f"input {_figure(key, before[key])}, output {shown}"
        if remarks := caveats(key, clips):
            shown += f" ({'; '.join(remarks)})"
        print(f"  {key.upper():<{width}}  {shown}")


def _figure(key: str, value: float | None) -> str:
    return "not available" if value is None else f"{value:.2f} dB" if key == "psnr" else f"{value:.4g}"
