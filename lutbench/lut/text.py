"""What the text formats share: numbered lines, and tables of three numbers a row."""

import itertools
import json
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from lutbench.errors import LutbenchError

Line = tuple[int, str]
_BATCH = 1 << 14
_LARGEST = float(np.finfo(np.float32).max)


def content_lines(path: Path) -> Iterator[Line]:
    """The number and text of each line that is more than a comment. Only titles can be other than ASCII."""
    with path.open("rb") as raw:
        encoding = json.detect_encoding(raw.read(4))
    with path.open(encoding=encoding, errors="replace") as file:
        for number, line in enumerate(file, 1):
            if text := line.partition("#")[0].strip():
                yield number, text


def line_error(path: Path, line: Line, problem: object) -> LutbenchError:
    return LutbenchError(f"{path}, line {line[0]}: {problem}")


def numbers(path: Path, line: Line, count: int | None, skip: int = 0) -> list[float]:
    """The finite numbers that make up a line, after `skip` words."""
    values = []
    for word in line[1].split()[skip:]:
        try:
            values.append(float(word))
        except ValueError:
            hint = " (use decimal points, and spaces between numbers)" if {",", ";"} & set(word) else ""
            raise line_error(path, line, f"{word[:40]!r} is not a number{hint}") from None
        if not abs(values[-1]) <= _LARGEST:
            raise line_error(path, line, f"{word[:40]!r} is not a finite number")
    if count is not None and len(values) != count:
        raise line_error(path, line, f"expected {count} number{'s' * (count > 1)}, found {len(values)}")
    return values


def read_rows(path: Path, lines: Iterable[Line], count: int) -> np.ndarray:
    """Exactly `count` rows, as (count, 3) float32."""
    lines = iter(lines)
    batches, found, last = [], 0, (1, "")
    while batch := list(itertools.islice(lines, min(_BATCH, count - found))):
        batches.append(_parse(path, batch))
        found, last = found + len(batch), batch[-1]
    if found < count:
        raise line_error(path, last, f"the table ends after {found} rows, but its size calls for {count}")
    if extra := next(lines, None):
        raise line_error(path, extra, f"the table goes on past the {count} rows that its size calls for")
    return np.concatenate(batches)


def _parse(path: Path, batch: list[Line]) -> np.ndarray:
    try:
        rows = np.loadtxt([text for _, text in batch], np.float32, ndmin=2)
        if rows.shape[1] == 3 and np.isfinite(rows).all():
            return rows
    except ValueError:
        pass
    return np.array([numbers(path, line, 3) for line in batch], np.float32)  # names the faulty line
