"""What the text formats share: numbered lines, and tables of three numbers a row."""

import contextlib
import itertools
import json
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

import numpy as np

from lutbench.errors import LutbenchError

Line = tuple[int, str]
_LARGEST = float(np.finfo(np.float32).max)


def content_lines(path: Path) -> Iterator[Line]:
    """The number and text of each line that is more than a comment. Only titles can be other than ASCII."""
    with _open(path) as file:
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


def read_rows(path: Path, lines: Iterator[Line], count: int) -> np.ndarray:
    """Exactly `count` rows, the rest of a file's lines, as (count, 3) float32."""
    if (first := next(lines, None)) is None:
        raise LutbenchError(f"{path}: the file has no table")
    with _open(path) as file, contextlib.suppress(ValueError), warnings.catch_warnings(action="ignore"):
        rows = np.loadtxt(file, np.float32, skiprows=first[0] - 1, max_rows=count + 1, ndmin=2)
        if rows.shape == (count, 3) and np.isfinite(rows).all():
            return rows
    # Line by line is slower, but names the fault.
    rows, found, last = np.empty((count, 3), np.float32), 0, first
    for found, last in enumerate(itertools.chain([first], lines), 1):
        if found > count:
            raise line_error(path, last, f"the table goes on past the {count} rows that its size calls for")
        rows[found - 1] = numbers(path, last, 3)
    if found < count:
        raise line_error(path, last, f"the table ends after {found} rows, but its size calls for {count}")
    return rows


def _open(path: Path) -> TextIO:
    with path.open("rb") as raw:
        encoding = json.detect_encoding(raw.read(4))
    return path.open(encoding=encoding, errors="replace")
