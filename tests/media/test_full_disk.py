"""A disk that fills at any point of a write leaves the older file as it was."""

import numpy as np
import pytest

from lutbench.cli import main
from lutbench.lut import LUT
from lutbench.media import write_rgb
from tests.media.tools import noise
from tests.test_files import write_limit


def survives_write_limits(args, output, capsys):
    args = [*map(str, args), "--overwrite"]
    assert main(args) == 0
    size = output.stat().st_size
    output.write_bytes(b"the older file")
    before = set(output.parent.iterdir())
    for limit in (0, size - 1, *np.random.default_rng(0).integers(1, size, 8)):
        with write_limit(int(limit)):
            status = main(args)
        assert status == 1, limit
        assert f"File too large: '{output}'" in capsys.readouterr().err
        assert output.read_bytes() == b"the older file"
        assert set(output.parent.iterdir()) == before


@pytest.mark.parametrize(
    ("suffix", "bits"),
    [(".jpg", 8), (".bmp", 8), (".webp", 8), *((s, b) for s in (".png", ".tif", ".heic", ".avif") for b in (8, 16))],
)
def test_images(suffix, bits, identity, capsys, tmp_path):
    write_rgb(tmp_path / "in.png", noise(16, 16, 3))
    output = tmp_path / f"out{suffix}"
    survives_write_limits(
        ["apply", tmp_path / "in.png", output, "--lut", identity, "--bit_depth", bits], output, capsys
    )


@pytest.mark.parametrize(
    ("name", "layout"), [("a.cube", None), ("a.png", "hald"), ("a.tif", "hald"), ("a.png", "tiles"), ("a.png", "strip")]
)
def test_luts(name, layout, capsys, tmp_path):
    LUT.from_table(noise(3, 9, 9, 9) / 255).write(tmp_path / "in.cube")
    args = ["lut", tmp_path / "in.cube", tmp_path / name, "--size", 9, *["--layout", layout] * bool(layout)]
    survives_write_limits(args, tmp_path / name, capsys)


def test_a_sheet(identity, capsys, tmp_path):
    write_rgb(tmp_path / "in.png", noise(16, 16, 3))
    sheet = tmp_path / "sheet.jpg"
    survives_write_limits(["compare", tmp_path / "in.png", sheet, "--lut", identity], sheet, capsys)
