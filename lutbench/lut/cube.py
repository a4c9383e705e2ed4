"""`.cube` files, in Adobe's (Iridas) and DaVinci Resolve's dialects, and Panasonic's `.vlt`."""

import re
from pathlib import Path

import numpy as np

from lutbench.colour.lookup import MAX_CUBE_SIZE, MAX_CURVE_SIZE, ColourMap
from lutbench.colour.stages import Stage
from lutbench.errors import LutbenchError
from lutbench.files import atomic_output
from lutbench.lut.text import Line, content_lines, line_error, numbers, opening_comments, read_rows

# Each keyword, with how many numbers follow it.
_KEYWORDS = {
    "LUT_1D_SIZE": 1,
    "LUT_3D_SIZE": 1,
    "DOMAIN_MIN": 3,
    "DOMAIN_MAX": 3,
    "LUT_1D_INPUT_RANGE": 2,
    "LUT_3D_INPUT_RANGE": 2,
    "LUT_IN_VIDEO_RANGE": 0,
    "LUT_OUT_VIDEO_RANGE": 0,
}
_LIMITS = {"LUT_1D_SIZE": MAX_CURVE_SIZE, "LUT_3D_SIZE": MAX_CUBE_SIZE}
_VIDEO_BLACK, _VIDEO_WHITE = 64 / 1023, 940 / 1023
_VLT_WHITE = 4095

_Header = dict[str, list[float]]


def read_cube(path: Path) -> list[Stage]:
    header: _Header = {}
    for line in content_lines(path):
        if not line[1][0].isalpha():
            break
        _read_keyword(path, line, header)
    else:
        raise LutbenchError(f"{path}: the file has no table")
    curve_size, cube_size = (int(header.get(keyword, [0])[0]) for keyword in _LIMITS)
    if not curve_size and not cube_size:
        raise line_error(path, line, "expected LUT_3D_SIZE or LUT_1D_SIZE before the table")
    rows = read_rows(path, line, count := curve_size + cube_size**3)
    if len(rows) < count:
        raise LutbenchError(f"{path}: the table ends after {len(rows)} rows, but its size calls for {count}")
    rows = _in_unit_range(path, rows)

    stages = []
    if curve_size:
        stages.append(Stage(rows[:curve_size], *_domain(path, header, "1D", first=True)))
    if cube_size:
        # Red varies fastest, so the axes come out as [b, g, r].
        cube = rows[curve_size:].reshape(cube_size, cube_size, cube_size, 3)
        stages.append(Stage(cube, *_domain(path, header, "3D", first=not curve_size)))
    if "LUT_IN_VIDEO_RANGE" in header:
        stages.insert(0, _levels((0, 1), (_VIDEO_BLACK, _VIDEO_WHITE)))
    if "LUT_OUT_VIDEO_RANGE" in header:
        stages.append(_levels((_VIDEO_BLACK, _VIDEO_WHITE), (0, 1)))
    return stages


def _in_unit_range(path: Path, rows: np.ndarray) -> np.ndarray:
    """A `.vlt` holds 12-bit codes. People rename one format to the other, which would give white or black."""
    is_vlt, holds_codes = path.suffix.lower() == ".vlt", rows.max() >= 255 and not (rows % 1).any()
    if holds_codes and (is_vlt or "panasonic vlt" in opening_comments(path).lower()):
        return rows / np.float32(_VLT_WHITE)
    if holds_codes:
        raise LutbenchError(
            f"{path} holds whole numbers up to {rows.max():g}, where a .cube's white is 1. "
            "If it is Panasonic's 12-bit table, name it .vlt"
        )
    if is_vlt:
        raise LutbenchError(f"{path} does not hold a .vlt's whole numbers up to {_VLT_WHITE}. Is it a .cube?")
    return rows


def _read_keyword(path: Path, line: Line, header: _Header) -> None:
    word = line[1].split()[0]
    keyword = word.upper()
    if keyword.startswith(("TITLE", "BMD_TITLE")):
        return
    if keyword not in _KEYWORDS:
        raise line_error(path, line, f"{word[:40]!r} is not a number or a .cube keyword")
    values = numbers(path, line, _KEYWORDS[keyword], skip=1)
    if header.setdefault(keyword, values) != values:
        raise line_error(path, line, f"{keyword} is given twice, with different values")
    if keyword in _LIMITS and not (values[0].is_integer() and 2 <= values[0] <= _LIMITS[keyword]):
        raise line_error(path, line, f"{keyword} must be from 2 to {_LIMITS[keyword]}, not {values[0]:.10g}")


def _domain(path: Path, header: _Header, kind: str, first: bool) -> tuple[list[float], list[float]]:
    """Resolve gives a range to each table; Adobe's domain describes the file's input."""
    low, high = [0.0] * 3, [1.0] * 3
    if input_range := header.get(f"LUT_{kind}_INPUT_RANGE"):
        low, high = input_range[:1] * 3, input_range[1:] * 3
    elif first:
        low, high = header.get("DOMAIN_MIN", low), header.get("DOMAIN_MAX", high)
    if not np.less(np.array(low, np.float32), np.array(high, np.float32)).all():
        raise LutbenchError(f"{path}: the domain's minimum {low} must be below its maximum {high}")
    return low, high


def _levels(before: tuple[float, float], after: tuple[float, float]) -> Stage:
    """A straight line from one black and white to another, which runs on well past both."""
    ends = after[0] + (np.array([[-1.0] * 3, [2.0] * 3]) - before[0]) * np.ptp(after) / np.ptp(before)
    return Stage(ends.astype(np.float32), (-1, -1, -1), (2, 2, 2))


def write_cube(path: Path, lut: ColourMap, size: int | None, notes: list[str]) -> None:
    """A plain 3D table over the unit cube: the one form that every reader takes the same way."""
    cube = lut.sample(size)
    title = re.sub(r"[^\w .+-]", "_", path.stem, flags=re.ASCII)
    with atomic_output(path) as partial, partial.open("w", encoding="ascii", newline="\n") as file:
        file.writelines(f"# {note}\n" for note in notes)  # Resolve's dialect has comments only at the top
        file.write(f'TITLE "{title}"\nLUT_3D_SIZE {len(cube)}\n')
        for layer in cube:
            file.write("%.6f %.6f %.6f\n" * len(cube) ** 2 % tuple(layer.ravel().tolist()))
