"""LUT files, against colour-science, OpenColorIO and ffmpeg."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lutbench.errors import LutbenchError
from lutbench.lut import LUT, read_lut
from lutbench.media import read_rgb, write_rgb
from tests.media.tools import ffmpeg, noise, psnr, raw

colour = pytest.importorskip("colour", reason="needs colour-science")
ocio = pytest.importorskip("PyOpenColorIO", reason="needs OpenColorIO")

COLOURS = np.random.default_rng(0).random((20, 30, 3), np.float32)
COLOURS[0, :8] = np.indices((2, 2, 2)).reshape(3, -1).T
LOOK = LUT.from_table(np.random.default_rng(1).random((3, 5, 5, 5)) * 0.3 + LUT.identity(5).to_table() * 0.7)
CYCLE = "0 0 0\n0 0 1\n1 0 0\n1 0 1\n0 1 0\n0 1 1\n1 1 0\n1 1 1\n"
PLAIN = 'TITLE "Été"\nLUT_3D_SIZE 2\n' + CYCLE


def by_ocio(path, colours=COLOURS):
    ocio.ClearAllCaches()
    transform = ocio.FileTransform(str(path), interpolation=ocio.INTERP_LINEAR)
    result = colours.copy()
    ocio.Config.CreateRaw().getProcessor(transform).getDefaultCPUProcessor().applyRGB(result)
    return result


def by_colour(path, interpolation):
    read = colour.io.read_LUT_ResolveCube if "resolve" in path.parent.name else colour.io.read_LUT_IridasCube
    loaded, result = read(str(path)), COLOURS
    for part in loaded if isinstance(loaded, colour.LUTSequence) else [loaded]:
        method = {"interpolator": getattr(colour.algebra, f"table_interpolation_{interpolation}")}
        result = part.apply(result, **(method if isinstance(part, colour.LUT3D) else {}))
    return result


@pytest.mark.parametrize("interpolation", ["trilinear", "tetrahedral"])
def test_real_cubes_match_colour_science(shared, interpolation):
    paths = sorted((shared / "luts").rglob("*.cube"))
    assert len(paths) >= 24
    for path in paths:
        ours = read_lut(path, interpolation=interpolation).apply(COLOURS)
        assert ours == pytest.approx(by_colour(path, interpolation), abs=1e-4, rel=1e-4), path


def test_real_3dl_matches_opencolorio(shared):
    path = shared / "luts/discreet-3d-lut.3dl"
    assert read_lut(path).apply(COLOURS) == pytest.approx(by_ocio(path), abs=1e-4)


@pytest.mark.parametrize("mesh", ["0 341 682 1023", "0 100 400 1023", ""])
@pytest.mark.parametrize("top", [1023, 4095, 65535])
def test_3dl_depths_and_shapers_match_opencolorio(mesh, top, tmp_path):
    rows = np.random.default_rng(0).integers(0, top, (64, 3))
    np.savetxt(tmp_path / "a.3dl", rows, "%d", header=mesh, comments="")
    assert read_lut(tmp_path / "a.3dl").apply(COLOURS) == pytest.approx(by_ocio(tmp_path / "a.3dl"), abs=1e-4)


@pytest.mark.parametrize("name", ["hald.4.png", "hald.6.hefe.png", None])
def test_hald_images_match_ffmpeg(name, request, tmp_path):
    hald = request.getfixturevalue("shared") / "luts/hald" / name if name else tmp_path / "ours.png"
    if not name:
        LOOK.write(hald, 9)
        assert read_lut(hald).apply(COLOURS) == pytest.approx(LOOK.apply(COLOURS), abs=1e-4)
    write_rgb(tmp_path / "in.png", noise(20, 30, 3))
    expected = raw(tmp_path / "in.png", "-i", hald, "-lavfi", "haldclut=interp=trilinear")
    assert psnr(read_lut(hald).apply(noise(20, 30, 3)), expected) > 48


@pytest.mark.parametrize("size", [None, 17])
def test_three_other_readers_agree_on_what_we_write(size, tmp_path):
    path = tmp_path / "look.cube"
    LOOK.write(path, size)
    expected = LOOK.apply(COLOURS)
    assert read_lut(path).size == (size or 5)
    assert by_ocio(path) == pytest.approx(expected, abs=1e-4)
    assert by_colour(path, "trilinear") == pytest.approx(expected, abs=1e-4)
    write_rgb(tmp_path / "in.png", noise(20, 30, 3, dtype=np.uint16))
    ffmpeg(
        "-i",
        tmp_path / "in.png",
        "-vf",
        f"format=rgb48le,lut3d='{path}':interp=trilinear",
        "-pix_fmt",
        "rgb48be",
        tmp_path / "out.png",
    )
    assert psnr(read_rgb(tmp_path / "out.png"), LOOK.apply(read_rgb(tmp_path / "in.png")), 65535) > 80


def test_a_file_name_cannot_break_the_title(tmp_path):
    LOOK.write(tmp_path / 'a"\nLUT_1D_SIZE 2 é#.cube')
    assert by_ocio(next(tmp_path.iterdir())) == pytest.approx(LOOK.apply(COLOURS), abs=1e-4)


@given(
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "latin-1", "mac-roman"]),
    newline=st.sampled_from(["\n", "\r\n", "\r", "  \n\n", " # note\n", "\n# note\n\t"]),
    space=st.sampled_from([" ", "\t", "   "]),
    one=st.sampled_from(["1", "1.0", "+1e0", "1."]),
    case=st.sampled_from([str, str.lower, str.rstrip]),
)
def test_a_cube_reads_the_same_however_it_was_saved(encoding, newline, space, one, case, tmp_path_factory):
    path = tmp_path_factory.getbasetemp() / "SAVED.CUBE"
    path.write_bytes(case(PLAIN.replace("1", one).replace(" ", space).replace("\n", newline)).encode(encoding))
    assert read_lut(path).apply(COLOURS) == pytest.approx(COLOURS[..., [1, 2, 0]], abs=1e-6)


@pytest.mark.parametrize(
    ("keywords", "expected"),
    [
        ("LUT_IN_VIDEO_RANGE", lambda x: (64 + 876 * x) / 1023),
        ("LUT_OUT_VIDEO_RANGE", lambda x: (1023 * x - 64) / 876),
        ("LUT_IN_VIDEO_RANGE\nLUT_OUT_VIDEO_RANGE", lambda x: x),
        ("LUT_3D_INPUT_RANGE -1 3", lambda x: (x + 1) / 4),
        ("DOMAIN_MIN 0 0 0\nDOMAIN_MAX 1 2 4", lambda x: x / [1, 2, 4]),
    ],
)
def test_ranges(keywords, expected, tmp_path):
    (tmp_path / "a.cube").write_text(f"LUT_3D_SIZE 2\n{keywords}\n{CYCLE}")
    assert read_lut(tmp_path / "a.cube").apply(COLOURS) == pytest.approx(expected(COLOURS)[..., [1, 2, 0]], abs=1e-5)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1 0 1\n", "", "the table ends after 7 rows, but its size calls for 8"),
        ("1 1 1\n", "1 1 1\n1 1 1\n", "line 11: the table goes on past the 8 rows"),
        ("1 0 1", "1 O 1", "line 6: 'O' is not a number"),
        ("1 0 1", "1 0,5 1", "line 6: '0,5' is not a number .use decimal points"),
        ("1 0 1", "1 nan 1", "line 6: 'nan' is not a finite"),
        ("1 0 1", "1 1e99 1", "line 6: '1e99' is not a finite"),
        ("1 0 1", "1 0", "line 6: expected 3 numbers, found 2"),
        ("SIZE 2", "SIZE 257", "line 2: LUT_3D_SIZE must be from 2 to 256"),
        ("SIZE 2", "SIZE 2.5", "line 2: LUT_3D_SIZE must be"),
        ("SIZE 2", "SIZE 2\nLUT_3D_SIZE 3", "line 3: LUT_3D_SIZE is given twice"),
        ("SIZE 2", "SIZE 2\nDOMAIN_MAX 1 0 1", "minimum .* must be below"),
        ("LUT_3D_SIZE 2\n", "", "line 2: expected LUT_3D_SIZE"),
        ("LUT_3D", "LUT_2D", "line 2: 'LUT_2D_SIZE' is not"),
        (CYCLE, "", "no table"),
    ],
)
def test_a_faulty_cube_is_explained(old, new, message, tmp_path):
    (tmp_path / "bad.cube").write_text(PLAIN.replace(old, new), encoding="utf-8")
    with pytest.raises(LutbenchError, match=f"bad.cube.*{message}"):
        read_lut(tmp_path / "bad.cube")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_utf16_is_refused_by_name(encoding, tmp_path):
    (tmp_path / "wide.cube").write_text(PLAIN, encoding=encoding)
    with pytest.raises(LutbenchError, match="UTF-16, save it as UTF-8"):
        read_lut(tmp_path / "wide.cube")


def test_a_3dl_with_lustres_closing_keywords_is_read_in_one_pass(tmp_path, monkeypatch):
    rows = np.random.default_rng(0).integers(0, 4095, (5**3, 3))
    header = "3DMESH\nMesh 2 12\n0 256 512 768 1023"
    np.savetxt(tmp_path / "a.3dl", rows, "%d", header=header, footer="\nLUT8\ngamma 1.0", comments="")
    monkeypatch.delattr("lutbench.lut.text.numbers")  # the slow second pass
    assert read_lut(tmp_path / "a.3dl").apply(COLOURS) == pytest.approx(by_ocio(tmp_path / "a.3dl"), abs=1e-4)


def test_a_photo_is_not_a_hald_image(tmp_path):
    write_rgb(tmp_path / "photo.png", noise(64, 65, 3))
    with pytest.raises(LutbenchError, match="65x64 picture is not a LUT"):
        read_lut(tmp_path / "photo.png")
