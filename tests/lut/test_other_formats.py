"""LUT images, Panasonic's tables, OpenColorIO's formats, and what a file says of its kind."""

import sys

import numpy as np
import pytest
from PIL import Image

from lutbench.errors import LutbenchError
from lutbench.lut import LUT, read_lut
from lutbench.media import read_rgb, write_rgb

COLOURS = np.random.default_rng(0).random((20, 30, 3), np.float32)
RAMP = np.repeat(np.arange(256, dtype=np.uint8), 3).reshape(1, 256, 3)
LOOKS = {
    "identity": lambda r, g, b: (r, g, b),
    "film": lambda r, g, b: (0.8 * r**1.3 + 0.2 * g, 0.1 + 0.8 * g, 0.7 * b + 0.2 * r * g),
    "monochrome": lambda r, g, b: (0.3 * r + 0.6 * g + 0.1 * b,) * 3,
    "negative": lambda r, g, b: (1 - r, 1 - g, 1 - b),
}


def looked(look, colours=COLOURS):
    return np.stack(LOOKS[look](*np.moveaxis(colours, -1, 0)), axis=-1)


def as_lut(look, size=17):
    return LUT.from_table(LOOKS[look](*LUT.identity(size).to_table()))


def drawn(look, layout, size, across):
    """Pixel by pixel, as the shaders that read these pictures address them."""
    y, x = np.indices((size**2 // across, size * across))
    if layout == "hald":
        index = y * size * across + x
        r, g, b = index % size, index // size % size, index // size**2
    else:
        r, g, b = x % size, y % size, y // size * across + x // size
    pixels = np.round(255 * looked(look, np.dstack([r, g, b]) / (size - 1))).astype(np.uint8)
    return pixels[::-1] if layout == "unity" else pixels


@pytest.mark.parametrize("look", LOOKS)
@pytest.mark.parametrize(
    ("layout", "size", "across"),
    [
        ("hald", 64, 8),
        ("tiles", 64, 8),
        ("hald", 16, 4),
        ("tiles", 16, 4),
        ("tiles", 32, 8),
        ("strip", 16, 16),
        ("strip", 33, 1),
        ("unity", 32, 32),
    ],
)
def test_an_images_layout_is_told_from_its_content(look, layout, size, across, tmp_path):
    Image.fromarray(drawn(look, layout, size, across)).save(tmp_path / "lut.png", compress_level=1)
    assert read_lut(tmp_path / "lut.png").apply(COLOURS) == pytest.approx(looked(look), abs=0.005)


@pytest.mark.parametrize("layout", ["hald", "tiles"])
def test_a_lut_image_saved_as_jpeg(layout, tmp_path):
    Image.fromarray(drawn("film", layout, 64, 8)).save(tmp_path / "lut.jpg", quality=90, subsampling=0)
    assert np.abs(read_lut(tmp_path / "lut.jpg").apply(COLOURS) - looked("film")).mean() < 0.01


def test_real_looks_are_told_apart_in_both_layouts(shared, tmp_path):
    paths = sorted((shared / "looks/test").iterdir())
    assert len(paths) == 38
    for path in paths:
        cube = read_rgb(path).reshape(5, 5, 25, 25, 3)
        write_rgb(tmp_path / "tiles.png", cube.swapaxes(1, 2).reshape(125, 125, 3))
        for file in (path, tmp_path / "tiles.png"):
            assert np.array_equal(np.round(255 * read_lut(file).stages[0].table).ravel(), cube.ravel()), path


@pytest.mark.parametrize("size", [(512, 512), (800, 640)])
def test_a_photo_of_a_luts_size_is_refused_unless_the_layout_is_given(size, cli, tmp_path):
    from skimage.data import astronaut

    Image.fromarray(astronaut()).resize(size).save(tmp_path / "photo.bmp")
    assert "--input_layout" in cli("lut", tmp_path / "photo.bmp", tmp_path / "a.cube", status=1).err
    cli("lut", tmp_path / "photo.bmp", tmp_path / "a.cube", "--input_layout", "tiles", "--size", 2)
    assert np.array_equal(read_lut(tmp_path / "a.cube").apply(RAMP[0, :1]), read_rgb(tmp_path / "photo.bmp")[0, :1])


@pytest.mark.parametrize(
    ("layout", "args", "size", "across"), [("tiles", [], 64, 8), ("strip", ["--size", 16], 16, 16)]
)
def test_tiles_and_strips_are_written_on_request(layout, args, size, across, cli, tmp_path):
    as_lut("film").write(tmp_path / "film.cube")
    cli("lut", tmp_path / "film.cube", tmp_path / "lut.png", "--layout", layout, *args)
    written = np.asarray(Image.open(tmp_path / "lut.png"), int)
    assert np.abs(written - drawn("film", layout, size, across)).max() <= 1
    assert "only an image" in cli("lut", tmp_path / "film.cube", tmp_path / "a.cube", "--layout", layout, status=1).err


@pytest.mark.parametrize("layout", ["hald", "tiles", "strip"])
def test_what_lutbench_wrote_reads_back_however_rough(layout, tmp_path):
    rough = LUT.from_table(np.random.default_rng(0).random((3, 9, 9, 9)))
    rough.write(tmp_path / "lut.png", 9, layout)
    assert read_lut(tmp_path / "lut.png").apply(COLOURS) == pytest.approx(rough.apply(COLOURS), abs=0.002)


def write_vlt(path, look, header="# panasonic vlt file version 1.0\n"):
    rows = np.round(4095 * as_lut(look).sample().reshape(-1, 3))
    np.savetxt(path, rows, "%d", header=f'{header}# source vlt file ""\nLUT_3D_SIZE 17\n', comments="", newline="\r\n")
    return path


@pytest.mark.parametrize("name", ["a.vlt", "A.VLT", "renamed.cube"])
def test_panasonics_table(name, tmp_path):
    assert np.array_equal(read_lut(write_vlt(tmp_path / name, "identity")).apply(RAMP), RAMP)
    assert read_lut(write_vlt(tmp_path / name, "film")).apply(COLOURS) == pytest.approx(looked("film"), abs=0.005)


def test_a_renamed_table_whose_scale_is_unknown_is_refused(tmp_path):
    with pytest.raises(LutbenchError, match=r"whole numbers up to 4095.*\.vlt"):
        read_lut(write_vlt(tmp_path / "a.cube", "identity", header=""))
    as_lut("film").write(tmp_path / "b.cube")
    with pytest.raises(LutbenchError, match=r"Is it a \.cube"):
        read_lut((tmp_path / "b.cube").rename(tmp_path / "b.vlt"))
    (tmp_path / "c.3dl").write_text("0 0 0\n" * 7 + "1 1 1\n")
    with pytest.raises(LutbenchError, match="too low to tell its depth"):
        read_lut(tmp_path / "c.3dl")


@pytest.fixture
def ocio():
    return pytest.importorskip("PyOpenColorIO", reason="needs OpenColorIO")


def processed(ocio, transform):
    result = COLOURS.copy()
    ocio.Config.CreateRaw().getProcessor(transform).getDefaultCPUProcessor().applyRGB(result)
    return result


@pytest.mark.parametrize(
    ("name", "suffix"),
    [
        ("flame", ".3dl"),
        ("lustre", ".3dl"),
        ("cinespace", ".csp"),
        ("spi3d", ".spi3d"),
        ("spi1d", ".spi1d"),
        ("truelight", ".cub"),
        ("houdini", ".lut"),
        ("iridas_itx", ".itx"),
        ("Academy/ASC Common LUT Format", ".clf"),
    ],
)
def test_what_opencolorio_bakes(name, suffix, ocio, tmp_path):
    config = ocio.Config.CreateRaw()
    grade = ocio.CDLTransform(slope=[0.9, 1, 0.8], power=[1.2, 1, 0.9], sat=1 if name == "spi1d" else 0.7)
    config.addColorSpace(ocio.ColorSpace(name="plain"))
    config.addColorSpace(ocio.ColorSpace(name="graded", fromReference=grade))
    baker = ocio.Baker(config, name, "plain", "graded", cubeSize=5, shaperSize=17)
    path = tmp_path / f"baked{suffix}"
    path.write_text(baker.bake())
    expected = processed(ocio, ocio.FileTransform(str(path), interpolation=ocio.INTERP_LINEAR))
    assert np.abs(expected - COLOURS).max() > 0.1
    assert read_lut(path).apply(COLOURS) == pytest.approx(expected, abs=1e-4)


def test_formulas_become_a_table_and_a_changed_file_is_read_again(ocio, cli, tmp_path):
    for saturation in (0.5, 0.8):
        steps = [ocio.ExponentTransform([2.2, 2.2, 2.2, 1]), ocio.CDLTransform(slope=[1, 0.9, 0.7], sat=saturation)]
        group = ocio.GroupTransform(steps)
        (tmp_path / "a.ctf").write_text(group.write("Color Transform Format", ocio.Config.CreateRaw()))
        assert read_lut(tmp_path / "a.ctf").apply(COLOURS) == pytest.approx(processed(ocio, group), abs=1 / 255)
    (tmp_path / "a.ctf").write_text("<ProcessList")
    assert "OpenColorIO cannot read it" in cli("lut", tmp_path / "a.ctf", tmp_path / "a.cube", status=1).err


def test_without_opencolorio_the_extra_is_named(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "PyOpenColorIO", None)
    (tmp_path / "a.clf").write_text("<ProcessList/>")
    with pytest.raises(LutbenchError, match=r"lutbench\[ocio\]"):
        read_lut(tmp_path / "a.clf")


@pytest.mark.parametrize("name", ["a.cube", "a.png", "a.tif"])
@pytest.mark.parametrize("kind", ["look", "conversion", "native", None])
def test_a_written_lut_says_its_kind(name, kind, cli, tmp_path):
    as_lut("film", 4).write(tmp_path / "plain.cube")
    cli("lut", tmp_path / "plain.cube", tmp_path / name, *["--lut_kind", kind] * bool(kind))
    cli("lut", tmp_path / name, tmp_path / "copy.cube", "--strength", 0.5)
    assert read_lut(tmp_path / name).kind == read_lut(tmp_path / "copy.cube").kind == kind


def test_other_readers_take_the_comment(ocio, tmp_path):
    as_lut("negative", 2).as_kind("look").write(tmp_path / "a.cube")
    assert processed(ocio, ocio.FileTransform(str(tmp_path / "a.cube"))) == pytest.approx(1 - COLOURS, abs=1e-5)


@pytest.mark.parametrize(
    ("first", "second", "both"),
    [
        ("conversion", "look", "conversion"),
        ("conversion", None, "conversion"),
        ("look", None, "look"),
        ("native", "conversion", "conversion"),
        ("native", "native", "native"),
        ("native", "look", None),
        (None, "look", None),
    ],
)
def test_the_kind_of_a_chain(first, second, both):
    assert LUT.identity().as_kind(first).then(LUT.identity().as_kind(second)).kind == both
