"""The frames, jobs and peers of the `lookups` suite."""

from collections.abc import Callable
from typing import Any, NamedTuple

Contenders = dict[str, Callable[[], Any]]


class Job(NamedTuple):
    title: str
    contenders: Contenders
    tolerance: float
    synchronize: Callable[[], Any] | None = None
