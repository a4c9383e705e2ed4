"""Fuzz the LUT readers: any file gives a usable LUT or a `LutbenchError`.

    pip install atheris
    python tests/fuzz/lut_files.py -max_total_time=600 -rss_limit_mb=1024 -timeout=20

Give a finding's file as the argument to run it again. Its first byte chooses the format.
"""

import sys
import tempfile
import warnings
from pathlib import Path

import atheris
import numpy as np

with atheris.instrument_imports(include=["lutbench"]):
    from lutbench.errors import LutbenchError
    from lutbench.lut import LUT, read_lut

SUFFIXES = (".cube", ".vlt", ".3dl", ".png")
CORNERS = np.indices((2, 2, 2)).reshape(3, -1).T
COLOURS = np.random.default_rng(0).random((16, 3), np.float32)


def seeds(folder):
    def rows(top):
        return "".join(f"{r * top} {g * top} {b * top}\n" for b, g, r in CORNERS)

    texts = [
        (0, f'# lutbench kind: look\nTITLE "a"\nLUT_3D_SIZE 2\nDOMAIN_MIN 0 0 0\nDOMAIN_MAX 1 1 1\n{rows(1.0)}'),
        (0, f"LUT_1D_SIZE 8\nLUT_1D_INPUT_RANGE -1 2\nLUT_3D_SIZE 2\nLUT_3D_INPUT_RANGE 0 1e0\n{rows(0.5) * 2}"),
        (0, f"LUT_IN_VIDEO_RANGE\nLUT_OUT_VIDEO_RANGE\nLUT_1D_SIZE 8\nDOMAIN_MAX 3e38 1e-38 1\n{rows(3e38)}"),
        (1, f"# panasonic vlt file version 1.0\nLUT_3D_SIZE 2\n\n{rows(4095)}"),
        (2, f"3DMESH\nMesh 1 12\n0 1023\n{rows(4095)}\nLUT8\ngamma 1.0\n"),
        (2, f"0 100 400 1023\n{rows(1023)}"),
        (2, rows(255)),
    ]
    yield from (bytes([kind]) + text.encode() for kind, text in texts)
    for layout in ("hald", "tiles", "strip"):
        LUT.identity().write(folder / "seed.png", 4, layout)
        yield b"\3" + (folder / "seed.png").read_bytes()


def read_one(folder, data):
    path = folder / f"fuzzed{SUFFIXES[data[0] % len(SUFFIXES) if data else 0]}"
    path.write_bytes(data[1:])
    with warnings.catch_warnings(action="error"):
        try:
            lut = read_lut(path)
        except LutbenchError:
            return
        assert all(np.isfinite(stage.table).all() and len(stage.table) >= 2 for stage in lut.stages)
        assert lut.apply(COLOURS, np.uint8).shape == COLOURS.shape


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        corpus = Path(scratch, "corpus")
        corpus.mkdir()
        for number, seed in enumerate(seeds(Path(scratch))):
            (corpus / str(number)).write_bytes(seed)
        replay = any(not argument.startswith("-") for argument in sys.argv[1:])
        atheris.Setup(sys.argv if replay else [*sys.argv, str(corpus)], lambda data: read_one(Path(scratch), data))
        atheris.Fuzz()
