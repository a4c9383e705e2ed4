"""Autodesk's `.3dl` files (Flame and Lustre)."""

from pathlib import Path

import numpy as np

from lutbench.colour.lookup import MAX_CUBE_SIZE, MAX_CURVE_SIZE
from lutbench.colour.stages import Stage
from lutbench.errors import LutbenchError
from lutbench.lut.text import content_lines, line_error, numbers, read_rows

_IGNORED = ("3DMESH", "LUT8", "GAMMA")


def read_3dl(path: Path) -> list[Stage]:
    lines = content_lines(path, _IGNORED)
    line, bits = next(lines, None), None
    if line and line[1].upper().startswith("MESH"):
        bits = numbers(path, line, 2, skip=1)[1]
        if not 8 <= bits <= 32:
            raise line_error(path, line, f"the output depth must be from 8 to 32 bits, not {bits:g}")
        line = next(lines, None)
    if line is None:
        raise LutbenchError(f"{path}: the file has no table")

    # The first row lists the input code at each point, unless it is the table's own first row.
    mesh = np.array(numbers(path, line, None))
    rows = read_rows(path, line if len(mesh) == 3 else (line[0] + 1, ""), MAX_CUBE_SIZE**3, _IGNORED)
    if len(mesh) == 3 and len(rows) == 1 + 3**3:
        rows = rows[1:]
    size = round(len(rows) ** (1 / 3))
    if size < 2 or size**3 != len(rows):
        raise LutbenchError(f"{path}: the table's {len(rows)} rows do not make a whole cube")
    if not 2 <= len(mesh) <= MAX_CURVE_SIZE:
        raise line_error(path, line, f"expected from 2 to {MAX_CURVE_SIZE} input codes, found {len(mesh)}")
    if (rows % 1).any():
        raise LutbenchError(f"{path}: a .3dl holds whole numbers, not {rows[rows % 1 != 0][0]:g}")
    if bits is None and rows.max() < 128:
        raise LutbenchError(f"{path}: its largest value, {rows.max():g}, is too low to tell its depth by")
    top = _top_code(rows.max()) if bits is None else 2**bits - 1
    # Blue varies fastest here.
    cube = Stage(rows.reshape(size, size, size, 3).transpose(2, 1, 0, 3).copy() / np.float32(top))

    mesh_top = _top_code(mesh.max())
    if len(mesh) == 3 or np.abs(mesh - np.linspace(0, mesh_top, len(mesh))).max() < 2:
        return [cube]
    # OpenColorIO reads an uneven first row as a shaper, and writes one whose length is not the cube's.
    return [Stage(np.repeat(mesh[:, None] / mesh_top, 3, axis=1).astype(np.float32)), cube]


def _top_code(largest: float) -> int:
    """The format need not state its depths. As in OpenColorIO, a value may overshoot by a factor of two."""
    return next((2**bits - 1 for bits in (8, 10, 12) if largest < 2 ** (bits + 1)), 65535)
