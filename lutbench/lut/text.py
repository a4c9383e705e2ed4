"""What the text formats share: numbered lines, and tables of three numbers a row."""

import array
import contextlib
import itertools
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

import numpy as np

from lutbench.errors import LutbenchError

Line = tuple[int, str]
_LARGEST = float(np.finfo(np.float32).max)


def content_lines(path: Path, ignored: tuple[str, ...] = ()) -> Iterator[Line]:
    """The number and text of each line that is more than a comment. Only titles can be other than ASCII."""
    with _open(path) as file:
        for number, line in enumerate(file, 1):
            if (text := line.partition("#")[0].strip()) and not text.upper().startswith(ignored):
                yield number, text


def opening_comments(path: Path) -> str:
    """What a file says of itself before its table."""
    with _open(path) as file:
        header = itertools.takewhile(lambda line: not line.lstrip()[:1].isdigit(), itertools.islice(file, 100))
        return "".join(line.partition("#")[2] for line in header)


def line_error(path: Path, line: Line, problem: object) -> LutbenchError:
    if "\0" in line[1]:
        problem = "this is not plain text; if it is UTF-16, save it as UTF-8"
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


def read_rows(path: Path, first: Line, most: int, ignored: tuple[str, ...] = ()) -> np.ndarray:
    """Up to `most` rows, from line `first` to the end, as (N, 3) float32. Lines that start as `ignored` are skipped."""
    with _open(path) as file, contextlib.suppress(ValueError), warnings.catch_warnings(action="ignore"):
        rest = itertools.islice(file, first[0] - 1, None)
        table = (text for text in rest if not text.lstrip().upper().startswith(ignored)) if ignored else rest
        rows = np.loadtxt(table, np.float32, max_rows=most + 1, ndmin=2)
        if len(rows) <= most and rows.shape[1] == 3 and np.isfinite(rows).all():
            return rows
    # Line by line is slower, but names the fault.
    found = array.array("f")
    for line in content_lines(path, ignored):
        if line[0] >= first[0]:
            found.extend(numbers(path, line, 3))
            if len(found) > 3 * most:
                raise line_error(path, line, f"the table goes on past the {most} rows that its size calls for")
    return np.array(found, np.float32).reshape(-1, 3)


def _open(path: Path) -> TextIO:
    return path.open(encoding="utf-8-sig", errors="replace")
