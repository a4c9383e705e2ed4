"""Make the README's `compare` sheet: `python docs/compare_sheet.py`.

The photo comes with scikit-image: the astronaut Eileen Collins, by NASA (public domain). The looks are formulas.
"""

import tempfile
from pathlib import Path

import numpy as np
from skimage.data import astronaut

from lutbench.cli import main
from lutbench.lut import LUT
from lutbench.media import write_rgb


def looks() -> dict[str, np.ndarray]:
    """(3, D, D, D) tables, by name."""
    rgb = LUT.identity(33).to_table()

    def colour(*values: float) -> np.ndarray:
        return np.reshape(values, (3, 1, 1, 1))

    def with_contrast(values: np.ndarray) -> np.ndarray:
        return values**2 * (3 - 2 * values)

    grey = (colour(0.2126, 0.7152, 0.0722) * rgb).sum(axis=0)
    return {
        "golden": rgb ** colour(0.8, 0.97, 1.35),
        "teal_orange": (rgb + with_contrast(rgb)) / 2 + colour(1.5, 0, -1.4) * (grey - 0.55) * grey * (1 - grey),
        "bleach": with_contrast(0.35 * rgb + 0.65 * grey),
        "faded": colour(0.13, 0.12, 0.17) + colour(0.82, 0.8, 0.68) * (0.75 * rgb + 0.25 * grey),
        "silver": colour(1, 1, 1) * (grey + with_contrast(grey)) / 2,
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        photo, sheet = Path(folder, "portrait.png"), Path(__file__).with_suffix(".jpg")
        write_rgb(photo, astronaut()[:300, 20:470])
        for name, table in looks().items():
            LUT.from_table(table).write(Path(folder, "looks", f"{name}.cube"))
        raise SystemExit(main(["compare", str(photo), str(sheet), "--lut", f"{folder}/looks", "--overwrite"]))
