"""Build one setting of a sweep, find its data, and say what its training and each of its tests depend on."""

import copy
import json
from pathlib import Path
from typing import Any

from lutbench.data import Split
from lutbench.data.fingerprints import data_fingerprint, digest, files_fingerprint
from lutbench.errors import LutbenchError
from lutbench.experiments.experiment import Experiment
from lutbench.experiments.identity import data_places, folder_name, what_is_trained
from lutbench.experiments.request import Layers, make_request
from lutbench.experiments.runs import DEFAULT_ROOT
from lutbench.experiments.sweep.contents import contents_digest
from lutbench.experiments.sweep.definition import Setting, Sweep
from lutbench.experiments.sweep.run import Run, Test
from lutbench.spec.configs import load_config

# Each plan is checked in a new process, so this never outlives a change to the files.
_data_digests: dict[str, str] = {}


def check_setting(sweep: Sweep, setting: Setting, layers: Layers, trust: list[str]) -> Run:
    """The setting as a run with no seed yet. Its folder is named by its config, then by its code and data."""
    named = {"name": setting.name, "test_after_fit": False}
    request = make_request("test" if setting.test_only else "fit", [setting.config, *layers, named], trust)
    experiment = Experiment(request)
    model, dataset, config = experiment.model, experiment.dataset, experiment.resolved
    if setting.test_only and model.trainable and request.checkpoint is None:
        raise LutbenchError("it is listed under test_only, so it needs a ckpt_path")
    trains = model.trainable and not setting.test_only
    root = Path(config["trainer"].get("default_root_dir") or DEFAULT_ROOT).expanduser()

    training = copy.deepcopy(config)
    training["model"]["init_args"].pop("test_metrics", None)
    start = request.checkpoint and files_fingerprint([request.checkpoint.path])
    only_tested = set(map(id, model.testing.scorer.metrics)) - set(map(id, model.validation.scorer.metrics))
    plugins = [plugin for plugin in experiment.plugins() if id(plugin) not in only_tested]
    contents = contents_digest(plugins, root.resolve()), trains and _data_digest(experiment, "train", "validation")
    identity = f"{digest([_config_digest(training), trains, start])[:8]}-{digest(contents)[:8]}"

    def test(place: str, overlay: Layers, fault: str = "") -> Test:
        try:
            # A config's own name would be that of another method, so only the sweep file can rename a test's row.
            renamed = [{"name": layer["name"]} for layer in overlay if isinstance(layer, dict) and "name" in layer]
            changed = load_config([*overlay, named, *renamed], sweep.beside, config)
            del changed["version"]  # Only a file has one.
            return _test(place, Experiment(make_request("test", [changed])) if overlay else experiment, root)
        except LutbenchError as error:
            raise LutbenchError(f"{fault}{error}") from error

    unseen = dataset.test_on == "validation"
    tests = [test("validation" if unseen else "", [])]
    if not unseen:
        tests += [test(f"tests/{folder_name(name)}", one, f"tests: {name}: ") for name, one in sweep.tests.items()]
    trial = None
    if sweep.picks and not unseen:
        quick = {
            "model.test_metrics": None,
            "data.test_on": "validation",
            "trainer.logger": False,
            "save_outputs": False,
        }
        trial = test("validation", [quick], "a grid picks its best on validation data, unless test_all is true: ")
    if request.checkpoint:
        config = config | {"ckpt_path": str(request.checkpoint.path)}
    folder = root / folder_name(sweep.name) / folder_name(setting.name) / identity
    return Run(config, trains, folder, tests, setting.variant, trial)


def _test(place: str, experiment: Experiment, root: Path) -> Test:
    config, dataset = experiment.resolved, experiment.dataset
    if not dataset.clips(dataset.test_on):
        raise LutbenchError(f"{dataset.name} has no {dataset.test_on} clips")
    contents = contents_digest(experiment.plugins(), root.resolve()), _data_digest(experiment, dataset.test_on)
    return Test(config, place, digest([_config_digest(config), contents]))


def _data_digest(experiment: Experiment, *splits: Split) -> str:
    """Settings mostly share their data, and synthetic frames take seconds to make."""
    key = json.dumps([experiment.resolved["data"], splits], sort_keys=True)
    if key not in _data_digests:
        _data_digests[key] = data_fingerprint(experiment.dataset, splits)
    return _data_digests[key]


def _config_digest(config: dict[str, Any]) -> str:
    return digest([json.dumps(what_is_trained(config), sort_keys=True), data_places(config["data"])])
