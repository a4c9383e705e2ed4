"""The frames, jobs and peers of the `lookups` suite."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from lutbench.bench.measuring import Process

Contenders = dict[str, Callable[[], Any]]


class Job(NamedTuple):
    title: str
    contenders: Mapping[str, Callable[[], Any] | Process]
    tolerance: float | None
    synchronize: Callable[[], Any] | None = None
