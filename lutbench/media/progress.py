"""The progress bar."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def progress_bar(name: str, total: int | None, unit: str, shown: bool) -> Iterator[Any]:
    """A tqdm bar whose total may be an estimate. It stays on the screen only if the work is completed."""
    from tqdm import tqdm

    bar = tqdm(
        desc=name,
        total=total or None,
        unit=f" {unit}",
        disable=not shown,
        leave=False,
        delay=0.2,
        mininterval=0.2 if sys.stderr.isatty() else 10,
        bar_format="{l_bar}{bar}| {n_fmt} of {total_fmt} [{elapsed}<{remaining}, {rate_noinv_fmt}]",
    )
    with bar:
        yield bar
        bar.total, bar.leave, bar.delay = bar.n, True, 0
