"""What a model's weights were trained on, and whether a test clip was among it."""

import json
from typing import Any

from lutbench import spec
from lutbench.data import Dataset, Split
from lutbench.data.fingerprints import digest
from lutbench.experiments.experiment import Experiment
from lutbench.experiments.identity import data_places, data_settings
from lutbench.models import Checkpoint
from lutbench.spec.sharing import without_paths
from lutbench.training import DataModule

Stages = list[dict[str, Any]]
"""As `Checkpoint.training`."""


def stages_of(checkpoint: Checkpoint) -> Stages:
    """The recorded stages, or one stage with what the checkpoint's config says."""
    if checkpoint.training is not None:
        return checkpoint.training
    data, budget = checkpoint.config.get("data"), checkpoint.config.get("trainer", {}).get("max_steps")
    name, settings = (data["class_path"], _settings(data)) if data else (None, None)
    return [{"data": name, "fingerprint": None, "settings": settings, "steps": budget or checkpoint.steps}]


def after(start: Checkpoint | None, experiment: Experiment) -> tuple[Stages, frozenset[str]]:
    """The stages and the picture marks of the weights that `experiment` trains from `start`."""
    earlier, first = [] if start is None else list(stages_of(start)), 0
    settings = _settings(experiment.resolved["data"])
    if start is not None and start.resumes:
        last = earlier.pop()
        first = last.get("first_step", 0)
        if not (same_clips(start, experiment) and (start.training is None or last["settings"] == settings)):
            earlier.append(last | {"steps": start.steps - first})
            first = start.steps
    datasets = [plugin for plugin in spec.plugins_in(experiment.dataset) if isinstance(plugin, Dataset)]
    budget = experiment.settings.trainer.max_steps
    stage = {
        "data": " + ".join(dict.fromkeys(dataset.name for dataset in datasets)),
        "fingerprint": experiment.data.fingerprint("train"),
        "settings": settings,
        "steps": budget - first if budget > 0 else None,
        "first_step": first,
    }
    return [*earlier, stage], (start.seen if start else frozenset()).union(*experiment.data.marks("train"))


def same_clips(checkpoint: Checkpoint, experiment: Experiment) -> bool:
    """Whether the checkpoint's last stage trained on the experiment's clips. If it has no fingerprint, paths decide."""
    if fingerprint := stages_of(checkpoint)[-1]["fingerprint"]:
        return fingerprint == experiment.data.fingerprint("train")
    return data_places(checkpoint.config.get("data")) == data_places(experiment.resolved["data"])


def overlap(checkpoint: Checkpoint, data: DataModule, split: Split) -> list[str] | None:
    """The split's clips that share a picture with the training data. None if that cannot be ruled out."""
    marked = zip(data.clips(split), data.marks(split), strict=True)
    names = [clip.name for clip, marks in marked if marks & checkpoint.seen]
    return names if names or all(stage["fingerprint"] for stage in stages_of(checkpoint)) else None


def _settings(data: dict[str, Any]) -> str:
    return digest(json.dumps(without_paths(data_settings(data)), sort_keys=True))
