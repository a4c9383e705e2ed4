"""What `validate` and `test` print and write."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

import lightning as L

from lutbench import spec
from lutbench.data import Dataset
from lutbench.experiments.results import write_result
from lutbench.metrics import ClipScores
from lutbench.metrics.report import caveats
from lutbench.spec.classes import entry_of
from lutbench.training import LUTModule
from lutbench.training.callbacks import write_pictures
from lutbench.training.evaluation import Evaluation


class Report(L.Callback):
    """Prints the scores and writes the pictures and, after a test, the result file."""

    def __init__(self, folder: Path, config: dict[str, Any], dataset: Dataset, steps: int) -> None:
        self.folder, self.config, self.dataset, self.steps = folder, config, dataset, steps

    def teardown(self, trainer: L.Trainer, pl_module: L.LightningModule, stage: str) -> None:
        if not trainer.is_global_zero:
            return
        model = cast(LUTModule, pl_module)
        split, evaluation = ("test", model.testing) if stage == "test" else ("validation", model.validation)
        scored = self.dataset.test_on if stage == "test" else split
        title = f"{scored.capitalize()} on {self.dataset.name}, {len(evaluation.outcomes)} clips unseen in training"
        print_scores(
            title, evaluation.input_scores(), evaluation.scores(), [one.output for one in evaluation.outcomes.values()]
        )
        pictures = write_pictures(evaluation, self.folder / "pictures" / split)
        if stage == "test":
            self._write_result(trainer, model, evaluation, pictures)
            print(f"Result: {self.folder / 'result.json'}")
        print(f"Pictures: {self.folder / 'pictures' / split}")

    def _write_result(self, trainer: L.Trainer, model: LUTModule, evaluation: Evaluation, pictures: list[Path]) -> None:
        outcomes, device = evaluation.outcomes.values(), trainer.strategy.root_device
        entries = [entry_of(type(plugin)) for top in (model, self.dataset) for plugin in spec.plugins_in(top)]
        write_result(
            self.folder / "result.json",
            name=self.config["name"],
            metrics=evaluation.scorer.metrics,
            output=[outcome.output for outcome in outcomes],
            unchanged=[outcome.unchanged for outcome in outcomes],
            dataset=self.dataset.name + (", validation" if self.dataset.test_on == "validation" else ""),
            protocol=self.dataset.protocol,
            fingerprint=evaluation.fingerprint(),
            config=self.config,
            seed=self.config["seed_everything"],
            steps=self.steps,
            plugins={entry.package: entry.version for entry in entries if entry},
            backend=model.network.interpolator.backend(device.type),
            device=str(device),
            parameters=sum(parameter.numel() for parameter in model.network.parameters()),
            seconds_per_frame=sum(outcome.seconds for outcome in outcomes)
            / sum(outcome.output.frames for outcome in outcomes),
            pictures=pictures,
        )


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
        if value is not None:
            shown = f"input {_figure(key, before.get(key))}, output {shown}"
        if remarks := caveats(key, clips):
            shown += f" ({'; '.join(remarks)})"
        print(f"  {key.upper():<{width}}  {shown}")


def _figure(key: str, value: float | None) -> str:
    return "not available" if value is None else f"{value:.2f} dB" if key == "psnr" else f"{value:.4g}"
