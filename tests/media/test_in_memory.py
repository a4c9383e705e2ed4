"""Arrays and Pillow's images, in and out of the Python calls."""

import io

import numpy as np
import pytest
from PIL import Image

import lutbench
from lutbench.errors import LutbenchError
from lutbench.lut import LUT, read_lut
from lutbench.media import check_rgb, read_rgb, render, write_rgb
from tests.media.test_images import SWAPPED
from tests.media.tools import noise

RGBA = noise(9, 13, 4)
RGB = RGBA[..., :3]


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (RGB.astype(int), "holds int64.*astype"),
        (RGB.tolist(), "holds int64"),
        (RGB.astype(np.int16), "holds int16"),
        (RGB.astype(np.uint32), "holds uint32"),
        (RGB > 9, "holds bool"),
        (RGB * 1j, "holds complex"),
        (RGB.astype(float), "from 0 to 254, but floats run from 0 to 1"),
        (RGB / 127.5 - 1, "from -1 to 0.99"),
        (np.where(RGB > 9, 0.5, np.nan), "NaN"),
        (np.moveaxis(RGB, 2, 0), r"not \(3, 9, 13\): move the channels"),
        (RGB[None], r"not \(1, 9, 13, 3\)"),
        (RGB[:0], "is empty"),
        (np.broadcast_to(np.uint8(0), (20000, 20000, 3)), "larger than the limit"),
        ([[1, 2], [3]], "cannot be read as an array"),
        (None, "not NoneType"),
        (Image.new("F", (4, 4)), "floats"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_array_that_is_no_picture(array, message, tmp_path):
    calls = (check_rgb, lambda a: write_rgb(tmp_path / "a.png", a), lambda a: lutbench.apply(a, lut=LUT.identity()))
    for call in calls:
        with pytest.raises(LutbenchError, match=message):
            call(array)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("dtype", ["u1", "<u2", ">u2", "f2", "f4", "f8"])
def test_arrays_come_back_in_their_own_type(dtype, cycle, tmp_path):
    white = {"u1": 255, "<u2": 65535, ">u2": 65535}.get(dtype, 1)
    array = np.asfortranarray((RGBA * (white / 255)).astype(dtype))
    result = lutbench.apply(array, lut=cycle)
    assert result.dtype.name == array.dtype.name
    assert result == pytest.approx(array[..., [1, 2, 0, 3]], abs=1e-3)
    write_rgb(tmp_path / "a.png", array[..., :3])
    assert np.array_equal(read_rgb(tmp_path / "a.png"), RGB * np.uint16(257 if white == 65535 else 1))


@pytest.mark.parametrize(("mode", "back"), [("RGB", "RGB"), ("RGBA", "RGBA"), ("L", "L"), ("LA", "LA"), ("P", "RGB")])
def test_pillows_images_come_back_as_such(mode, back, cycle):
    image = Image.fromarray(RGBA if "A" in mode else RGB).convert(mode)
    result = lutbench.apply(image, lut=[cycle, read_lut(cycle)])
    assert result.mode == back
    assert np.array_equal(result.convert("RGBA"), np.asarray(image.convert("RGBA"))[..., [2, 0, 1, 3]])


def test_an_images_profile_is_kept_by_apply_and_converted_for_models():
    image = Image.new("RGB", (4, 4), "red")
    image.info["icc_profile"] = SWAPPED
    assert lutbench.apply(image, lut=LUT.identity()).info["icc_profile"] == SWAPPED
    converted = render(image, None, lambda _: lambda frames: frames, sdr=True)
    assert (converted.getpixel((0, 0)), converted.info) == ((0, 0, 255), {})


def test_files_and_memory_mix(cycle, tmp_path):
    assert lutbench.apply(RGB, tmp_path / "a.png", cycle, strength=0.5) == [tmp_path / "a.png"]
    half = (RGB.astype(float) + RGB[..., [1, 2, 0]]) / 2
    assert np.asarray(lutbench.apply(tmp_path / "a.png", lut=LUT.identity())) == pytest.approx(half, abs=0.51)
    for args, message in [
        ((RGB, tmp_path / "a.png", cycle), "exists"),
        ((RGB, tmp_path / "a.mp4", cycle), "image type"),
        ((RGB, cycle), "give lut="),
        ((tmp_path, None, cycle), "needs an output"),
    ]:
        with pytest.raises(LutbenchError, match=message):
            lutbench.apply(*args)


@pytest.mark.parametrize("table", [noise(3, 2, 2, 2), [[0], [0, 1]], "film.cube", np.ones((3, 2, 2, 2)) * 1j])
def test_an_array_that_is_no_table(table):
    with pytest.raises(LutbenchError, match="cannot use the table"):
        LUT.from_table(table)


def test_a_lut_shows_as_one_line_and_a_picture():
    table = LUT.identity(33).to_table()
    lut = LUT.from_table(table * [[[[1]]], [[[0]]], [[[0]]]], curves=[[0, 1]] * 3).as_kind("look")
    assert repr(lut.blend(0.5)) == "<LUT: 2-point curves then 33-point cube, trilinear, look, 50%>"
    shown = np.asarray(Image.open(io.BytesIO(lut._repr_png_())))
    before, after = np.array_split(shown[-40:-10], 2, axis=1)
    assert before[:, 20:-20, 1].max() > 200
    assert after[:, 20:-20, 0].max() > 200
    assert after[:, 20:-20, 1:].max() == 0


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".webp", ".tif", ".heic", ".avif", ".bmp"])
def test_a_portrait_from_pillow_is_written_upright(suffix, tmp_path):
    exif, stored = Image.Exif(), np.zeros((32, 64, 3), np.uint8)
    exif[274], stored[:, :32] = 6, 255
    Image.fromarray(stored).save(tmp_path / "portrait.jpg", exif=exif)
    with Image.open(tmp_path / "portrait.jpg") as photo:
        lutbench.apply(photo, tmp_path / f"graded{suffix}", LUT.identity())
        write_rgb(tmp_path / f"copy{suffix}", photo)
    for name in ("graded", "copy"):
        assert np.array_equal(read_rgb(tmp_path / f"{name}{suffix}") > 127, np.rot90(stored, -1) > 127)
