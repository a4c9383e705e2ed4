"""`lutbench compare`, checked by finding each expected picture on the sheet."""

import cv2
import numpy as np
import pytest

from lutbench.lut import LUT
from lutbench.media import open_frames, read_rgb, write_rgb
from lutbench.media.images.picture import Picture
from lutbench.media.images.sheet import detailed_box, sheet
from lutbench.media.images.writing import write_picture
from tests.media.tools import cycle_cube, make, noise, write_cube

PHOTO = noise(60, 120, 3)
CYCLED = PHOTO[..., [1, 2, 0]]


def place(path, picture, tolerance=1):
    """(y, x) of a picture on a sheet."""
    page, picture = read_rgb(path).astype(np.float32), picture.astype(np.float32)
    x, y = cv2.minMaxLoc(cv2.matchTemplate(page, picture, cv2.TM_SQDIFF))[2]
    assert np.abs(page[y : y + picture.shape[0], x : x + picture.shape[1]] - picture).max() <= tolerance
    return y, x


@pytest.fixture
def compare(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_rgb("photo.png", PHOTO)
    (tmp_path / "luts/more").mkdir(parents=True)
    cycle_cube(tmp_path / "luts")
    write_cube(tmp_path / "luts/more/negative.cube", lambda r, g, b: (1 - r, 1 - g, 1 - b))
    return lambda *args, source="photo.png", status=0: cli("compare", source, "sheet.png", *args, status=status)


def test_a_row_for_each_lut_and_a_column_for_each_strength(compare):
    compare("--lut", "luts", "--strength", "25%", "--strength", 1)
    weak, full = (
        [place("sheet.png", PHOTO + amount * (graded - PHOTO.astype(float))) for graded in (CYCLED, 255 - PHOTO)]
        for amount in (0.25, 1)
    )
    assert weak[0][0] == full[0][0] < weak[1][0] == full[1][0]
    assert weak[0][1] == weak[1][1] < full[0][1] == full[1][1]
    y, x = full[0]
    assert read_rgb("sheet.png")[y - 16 : y, x : x + 120].min() < 80  # its caption


def test_beside_other_files_in_one_column(compare):
    write_rgb("graded.tif", CYCLED)
    compare("graded.tif", "--columns", 1)
    (top, left), (below, same_left) = place("sheet.png", PHOTO), place("sheet.png", CYCLED)
    assert (below > top, left) == (True, same_left)


def test_zooms_show_the_full_sized_pixels_of_a_shrunk_picture(compare):
    write_rgb("large.png", large := noise(300, 600, 3))
    compare("--lut", "luts/cycle.cube", "--width", 120, "--zoom", "301,100,30,12", source="large.png")
    for picture in (large, large[..., [1, 2, 0]]):
        place("sheet.png", picture[100:112, 301:331].repeat(4, 0).repeat(4, 1)[4:-4, 4:-4])
    assert read_rgb("sheet.png").shape[1] < 260


def test_an_automatic_zoom_finds_the_detail(compare):
    flat = np.full((200, 300, 3), 99, np.uint8)
    flat[150:190, 230:290] = noise(40, 60, 3)
    assert detailed_box(flat) == pytest.approx((230, 150, 60, 40), abs=2)
    write_rgb("flat.png", flat)
    compare("flat.png", "--zoom", "auto", source="flat.png")
    place("sheet.png", flat[160:180, 240:280].repeat(5, 0).repeat(5, 1))


@pytest.mark.parametrize(("args", "index"), [([], 5), (["--time", "0.08"], 2)])
def test_a_frame_of_a_video(args, index, compare, tmp_path):
    clip = make(tmp_path / "clip.mp4", "-pix_fmt", "yuv420p")
    compare("--lut", "luts/cycle.cube", *args, source=clip)
    frame = open_frames(clip).read(index, 1)[0]
    assert place("sheet.png", frame) < place("sheet.png", frame[..., [1, 2, 0]])


def test_hdr_is_shown_as_apply_would_leave_it(compare):
    write_picture("hdr.png", Picture(PHOTO * np.uint16(200), primaries=9, transfer=18))
    assert "--lut_kind" in compare("--lut", "luts", source="hdr.png", status=1).err
    compare("--lut", "luts", "--lut_kind", "look", "--interpolation", "tetrahedral", source="hdr.png")
    shown = read_rgb("hdr.png") / 257
    assert place("sheet.png", shown) < place("sheet.png", 255 - shown)


def test_a_pack_with_a_sample_photo_and_a_broken_lut(compare, tmp_path):
    write_rgb("luts/sample.jpg", PHOTO)
    assert "sample.jpg" in compare("--lut", "luts").err
    (tmp_path / "luts/broken.cube").write_text("LUT_3D_SIZE 2\n0 0 0\n")
    (tmp_path / "sheet.png").unlink()
    assert "could not be read: broken.cube" in compare("--lut", "luts", status=1).err
    place("sheet.png", CYCLED)


def test_a_sheet_replaces_a_sheet_on_request_and_never_a_lut(compare, cli):
    compare("--lut", ".")
    assert "exists" in compare("--lut", ".", status=1).err
    compare("--lut", ".", "--overwrite")
    LUT.identity().write("sheet.png", 4)
    assert "inputs are never replaced" in compare("--lut", ".", "--overwrite", status=1).err
    assert "is an input" in cli("compare", "photo.png", "photo.png", "--lut", "luts", "--overwrite", status=1).err


@pytest.mark.parametrize(
    ("args", "status", "message"),
    [
        ([], 2, "give --lut"),
        (["photo.png", "--strength", 0.5], 2, "--strength needs --lut"),
        (["photo.png", "--zoom", "100,0,30,30"], 1, "not inside photo.png, which is 120x60"),
        (["photo.png", "--zoom", "1,2,3"], 2, "invalid zoom"),
        (["luts"], 1, "is a folder"),
        (["--lut", "missing.cube"], 1, "no such file"),
        (["--lut", "luts", "--strength", *[1] * 500], 1, "a sheet holds 1000"),
    ],
)
def test_refusals(args, status, message, compare, tmp_path):
    assert message in compare(*args, status=status).err
    assert not (tmp_path / "sheet.png").exists()


@pytest.mark.parametrize("caption", ["W" * 300, "Größe Ωμέγα файл " * 9, "a\n24.1 dB", "\udcff写真"])
def test_a_caption_stays_above_its_own_picture(caption):
    white = np.full((40, 100, 3), 255, np.uint8)
    page = sheet([[(caption, white), ("", white)]])
    assert page[:-40, :104].min() < 128
    assert page[:, 106:].min() == page[-40:].min() == 255
    assert len(page) < 130
