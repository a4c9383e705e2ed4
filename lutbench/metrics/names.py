"""Metrics by the names that users type."""

import logging
from collections.abc import Iterable, Iterator
from typing import Any

from lutbench import registry
from lutbench.errors import LutbenchError, unknown
from lutbench.metrics.base import Metric
from lutbench.metrics.torch_metric import TorchMetric, image_metrics

log = logging.getLogger(__name__)

Choice = tuple[type[Metric], dict[str, Any]]


def find_metrics(names: Iterable[str]) -> list[Choice]:
    """The class and arguments for each key (`warped_lpips_35`) or plugin name (`PSNR`), without repeats."""
    found: list[Choice] = []
    for name in names:
        choice = _find(name)
        if choice not in found:
            found.append(choice)
    return found


def _find(name: str) -> Choice:
    wanted = name.lower().replace("-", "_")
    entries = registry.entries("metrics")
    for entry in entries:
        if entry.name.lower() == wanted.replace("_", "") and entry.name != "TorchMetric":
            return registry.find("metrics", entry.name).load(Metric), {}
    if (short := name.rpartition(".")[2]) in image_metrics():
        return TorchMetric, {"name": short}
    known = []
    for key, choice in _keys(entries):
        if key.lower() == wanted:
            return choice
        known.append(key)
    raise unknown("metric", name, known)


def _keys(entries: list[registry.Entry]) -> Iterator[tuple[str, Choice]]:
    for entry in entries:
        try:
            cls = entry.load(Metric)
        except LutbenchError as error:
            log.warning("%s", error)
            continue
        if cls is not TorchMetric:
            yield getattr(cls, "key", entry.name), (cls, {})
        for key, arguments in cls.variants.items():
            yield key, (cls, arguments)
