"""A sweep file: named variants, a grid and seeds over a base config."""

import itertools
import json
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lutbench.errors import LutbenchError, unknown
from lutbench.experiments.identity import folder_name
from lutbench.experiments.request import Layers
from lutbench.spec.configs import find_config, load_config
from lutbench.spec.yaml_files import is_true, plain_numbers, read_yaml

SWEEP_VERSION = 1
MOST_RUNS = 10_000

KEYS = ("version", "base", "variants", "grid", "seeds", "test_only", "test_all", "tests", "baseline", "slurm")


@dataclass(frozen=True)
class Setting:
    """One variant at one point of the grid: a row of the table, run once per seed."""

    name: str
    variant: str
    config: dict[str, Any]
    test_only: bool


@dataclass(frozen=True)
class Sweep:
    name: str
    settings: list[Setting]
    seeds: list[int]
    #: Whether each variant is tested only at the point of the grid that is best on validation data.
    picks: bool
    #: Further test sets, each as what it changes in a run's config. Their files are relative to `beside`.
    tests: dict[str, Layers]
    beside: Path
    #: The variant that the table compares the others with.
    baseline: str | None
    slurm: dict[str, Any]


def read_sweep(source: str, *, base: Sequence[str] = (), only: Sequence[str] = (), seeds: Sequence[int] = ()) -> Sweep:
    """Read a sweep by name or path. `base` and `seeds` replace the file's; `only` picks variants."""
    path = find_config(source)
    content = read_yaml(path)
    try:
        if (version := content.get("version", SWEEP_VERSION)) not in (SWEEP_VERSION, str(SWEEP_VERSION)):
            raise LutbenchError(f"it has sweep version {version!r}; this lutbench reads {SWEEP_VERSION}")
        for key in content.keys() - KEYS:
            raise unknown("sweep setting", key, KEYS)
        under = load_config(base) if base else load_config(_layers(content.get("base"), "base"), path.parent)
        chosen_seeds = _seeds(list(seeds) or content.get("seeds", [0]))
        settings = list(_settings(content, under, path.parent, only, len(chosen_seeds)))
        picks = len(settings) > len({setting.variant for setting in settings}) and not is_true(content.get("test_all"))
        tests = {name: _layers(overlay, f"test '{name}'") for name, overlay in _mapping(content, "tests").items()}
        if len(set(map(folder_name, tests))) < len(tests):
            raise LutbenchError("two of the tests would share a folder: rename one")
        baseline = None if content.get("baseline") is None else str(content["baseline"])
        if baseline is not None and baseline not in _mapping(content, "variants"):
            raise unknown("baseline variant", baseline, _mapping(content, "variants"))
        slurm = plain_numbers(_mapping(content, "slurm"))
        if slurm.get("time") is not None:
            slurm["time"] = _minutes(str(slurm["time"]))
        return Sweep(path.stem, settings, chosen_seeds, picks, tests, path.parent, baseline, slurm)
    except LutbenchError as error:
        raise LutbenchError(f"{path}: {error}") from error


def _settings(
    content: dict[str, Any], under: dict[str, Any], beside: Path, only: Sequence[str], seeds: int
) -> Iterator[Setting]:
    variants = _mapping(content, "variants") or {"": None}
    grid = _mapping(content, "grid")
    test_only = content.get("test_only")
    if str(test_only) in variants or isinstance(test_only, list):
        test_only = [str(name) for name in _listed(test_only)]
    elif is_true(test_only):
        test_only = list(variants)
    else:
        test_only = [] if str(test_only).lower() in ("none", "false", "no", "off") else [str(test_only)]
    for name in {*only, *test_only} - variants.keys():
        raise unknown("variant", name, variants)
    for key, values in grid.items():
        if not isinstance(values, list) or not values:
            raise LutbenchError(f"grid: '{key}' must list one or more values")
        if len(set(map(_label, values))) < len(values):
            raise LutbenchError(f"grid: '{key}' lists a value twice")
    if (count := len(variants) * math.prod(map(len, grid.values())) * seeds) > MOST_RUNS:
        raise LutbenchError(f"it describes {count:,} runs; the limit is {MOST_RUNS:,}")

    # An axis goes by the last part of its key, unless another axis ends the same way.
    endings = [key.rpartition(".")[2] for key in grid]
    axes = [end if endings.count(end) == 1 else key for key, end in zip(grid, endings, strict=True)]
    for variant, overlay in variants.items():
        if only and variant not in only:
            continue
        for values in itertools.product(*grid.values()):
            point = [f"{axis}={_label(value)}" for axis, value in zip(axes, values, strict=True)]
            name = ", ".join(filter(None, [variant, *point])) or "base"
            layers = [*_layers(overlay, f"variant '{variant}'"), dict(zip(grid, values, strict=True))]
            try:
                config = load_config(layers, beside, under)
            except LutbenchError as error:
                raise LutbenchError(f"{name}: {error}") from error
            if any("seed_everything" in layer for layer in layers if isinstance(layer, dict)):
                raise LutbenchError(f"{name}: list seeds under `seeds`, not as seed_everything")
            yield Setting(name, variant, config, variant in test_only)


def _minutes(time: str) -> int:
    """A time limit in any of sbatch's forms, rounded up as SLURM does. submitit needs minutes to requeue."""
    match = re.fullmatch(r"(?:(\d+)-)?(\d+(?::\d+){0,2})", time)
    if match:
        parts = [int(part) for part in match[2].split(":")]
        if not match[1] and len(parts) < 3:
            parts.insert(0, 0)
        hours, minutes, seconds = [*parts, 0, 0][:3]
        if total := (int(match[1] or 0) * 24 + hours) * 60 + minutes + math.ceil(seconds / 60):
            return total
    raise LutbenchError(f"slurm: time must be minutes, HH:MM:SS or DAYS-HH:MM:SS, and above zero; got {time}")


def _seeds(seeds: Any) -> list[int]:
    seeds = plain_numbers(seeds)
    if not isinstance(seeds, list) or not seeds or any(type(s) is not int or not 0 <= s < 2**32 for s in seeds):
        raise LutbenchError(f"seeds must be a list of whole numbers, such as [0, 1, 2]; got {seeds!r}")
    if len(set(seeds)) < len(seeds):
        raise LutbenchError(f"seeds lists a seed twice: {seeds}")
    return seeds


def _mapping(content: dict[str, Any], key: str) -> dict[str, Any]:
    value = content.get(key) or {}
    if not isinstance(value, dict):
        raise LutbenchError(f"{key} must hold `name: value` entries")
    return {str(name): item for name, item in value.items()}


def _layers(value: Any, where: str) -> Layers:
    layers = [] if value is None else _listed(value)
    if not all(isinstance(layer, str | dict) for layer in layers):
        raise LutbenchError(f"{where} must be a config's name, settings, or a list of these")
    return layers


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _label(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, default=str)
