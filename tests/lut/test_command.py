import numpy as np
import pytest

from lutbench.lut import read_lut
from lutbench.media import read_rgb, write_rgb
from tests.media.tools import cycle_cube, noise, write_cube

COLOURS = np.random.default_rng(0).random((50, 3), np.float32)


@pytest.mark.parametrize("name", ["out.cube", "out.png", "out.tif"])
def test_compose_and_convert(name, cli, tmp_path):
    dim_red = write_cube(tmp_path / "dim.cube", lambda r, g, b: (r / 2, g, b))
    cli("lut", cycle_cube(tmp_path), dim_red, tmp_path / name, "--size", 9, "--strength", 0.5)
    lut = read_lut(tmp_path / name)
    assert lut.size == 9
    assert lut.apply(COLOURS) == pytest.approx((COLOURS + COLOURS[:, [1, 2, 0]] * [0.5, 1, 1]) / 2, abs=1e-4)


def test_refusals(cli, tmp_path):
    cycle, other = cycle_cube(tmp_path), write_cube(tmp_path / "other.cube", lambda r, g, b: (r, r, r))
    assert "--overwrite" in cli("lut", cycle, other, status=1).err
    assert "never replaced" in cli("lut", cycle, cycle, "--overwrite", status=1).err
    assert "2 to 256" in cli("lut", cycle, tmp_path / "a.cube", "--size", 100000, status=1).err
    assert "one of 4, 9, 16" in cli("lut", cycle, tmp_path / "a.png", "--size", 33, status=1).err
    assert ".cube" in cli("lut", cycle, tmp_path / "a.jpg", status=1).err
    assert len(list(tmp_path.iterdir())) == 2


def test_the_plot_shows_the_luts_colours(cli, tmp_path):
    cli("lut", write_cube(tmp_path / "grey.cube", lambda r, g, b: (g, g, g)), "--plot", tmp_path / "plot.png")
    picture = read_rgb(tmp_path / "plot.png")
    colourful = np.ptp(picture[: len(picture) // 2], axis=2) > 60
    before, after = (half.mean() for half in np.array_split(colourful, 2, axis=1))
    assert before > 0.05
    assert after == 0


def test_every_real_lut_goes_through_apply(shared, cli, tmp_path):
    write_rgb(tmp_path / "in.png", noise(8, 8, 3))
    paths = [path for path in (shared / "luts").rglob("*") if path.is_file()]
    assert len(paths) >= 27
    for path in paths:
        cli("apply", tmp_path / "in.png", tmp_path / "out.png", "--lut", path, "--overwrite")
        expected = np.clip(read_lut(path).apply(noise(8, 8, 3) / 255), 0, 1) * 255
        assert np.abs(read_rgb(tmp_path / "out.png") - expected).max() < 0.6, path
