"""`render` as commands call it: folders, shots, stream functions and thumbnails."""

import shutil
import subprocess
import sys

import numpy as np
import pytest

from lutbench.errors import LutbenchError
from lutbench.lut import LUT, read_lut
from lutbench.media import Options, open_frames, read_rgb, render, write_rgb
from tests.media.tools import ffmpeg, make, noise, probe, psnr, raw, shown, times

LOSSLESS = Options(codec="ffv1", progress=False)
BLACK = LUT.from_table(np.zeros((3, 2, 2, 2)))


def in_windows(frames):
    window = []
    for frame in frames:
        window.append(frame)
        if len(window) == 4:
            yield from window
            window = []
    yield from window


def test_a_stream_sees_upright_frames_and_may_hold_them_back(clip, tmp_path):
    source, output = tmp_path / "in.mp4", tmp_path / "out.mkv"
    ffmpeg("-display_rotation", 90, "-display_hflip", "-i", clip, "-c", "copy", source)

    def plan(given):
        assert (given.size, given.rate, len(given.frames)) == ((96, 64), 25, 10)
        top_black = (np.arange(96) >= 16)[:, None, None]
        return lambda frames: (frame / 255 * top_black for frame in in_windows(frames))

    assert render(source, output, plan, LOSSLESS) == [output]
    before, after = (shown(path).reshape(10, 96, 64, 3) for path in (source, output))
    assert after[:, :12].max() <= 1
    assert psnr(after[:, 20:], before[:, 20:]) > 28
    assert times(probe(output)["video"][0]) == times(probe(source)["video"][0])


@pytest.mark.parametrize(
    ("stream", "complaint"),
    [
        (lambda frames: [next(frames)], "fewer"),
        (lambda frames: list(frames) * 2, "more"),
        (lambda frames: (frame[1:] for frame in frames), "shape"),
    ],
)
def test_a_faulty_stream_writes_nothing(stream, complaint, clip, tmp_path):
    with pytest.raises(LutbenchError, match=complaint):
        render(clip, tmp_path / "out.mp4", lambda _: stream)
    assert list(tmp_path.iterdir()) == []


def test_one_lut_for_each_shot(clip, tmp_path):
    shots = [(0, LUT.identity()), (3, BLACK), (5, LUT.identity())]
    render(clip, tmp_path / "out.mkv", lambda _: shots, LOSSLESS)
    assert np.flatnonzero(shown(tmp_path / "out.mkv").reshape(10, -1).max(axis=1) == 0).tolist() == [3, 4]
    render(clip, tmp_path / "at.png", lambda _: shots, Options(preview=4 / 25))
    assert read_rgb(tmp_path / "at.png").max() == 0


def test_a_preview_tells_a_stream_where_it_starts(tmp_path):
    source = make(tmp_path / "in.mp4", source="color=s=32x32:d=2")

    def plan(given):
        return lambda frames: (np.full_like(frame, index) for index, frame in enumerate(frames, given.start))

    render(source, tmp_path / "at.png", plan, Options(preview=1.2))
    assert (read_rgb(tmp_path / "at.png") == 30).all()


@pytest.mark.parametrize("transform", [LUT.identity().blend(0.5), iter], ids=["lut", "stream"])
def test_hdr_is_tone_mapped_for_sdr_transforms(transform, tmp_path, caplog):
    # PQ's 10-bit code for 26 nits, which is mid grey.
    graph = (
        "format=yuv420p10le,geq=398:512:512,setparams=color_primaries=bt2020:color_trc=smpte2084:colorspace=bt2020nc"
    )
    source = make(tmp_path / "in.mkv", "-vf", graph, "-c:v", "ffv1", "-frames:v", 2)
    with caplog.at_level("INFO", "lutbench"):
        render(source, tmp_path / "out.mkv", lambda _: transform, LOSSLESS, sdr=True)
    assert "tone-mapping" in caplog.text
    (stream,) = probe(tmp_path / "out.mkv")["video"]
    assert {stream[tag] for tag in ("color_space", "color_transfer", "color_primaries")} == {"bt709"}
    luma = raw(tmp_path / "out.mkv", pix_fmt="yuv420p10le")[0]
    assert (luma - 64) / 876 == pytest.approx((26 / 203) ** (1 / 2.4), abs=0.005)


def test_thumbnails(clip, tmp_path):
    source = tmp_path / "in.mp4"
    ffmpeg("-display_rotation", 270, "-i", clip, "-c", "copy", "-an", "-output_ts_offset", 3, source)
    seen = []
    render(source, tmp_path / "out.mp4", lambda given: seen.extend(given.thumbnails(24, every=4)) or BLACK)
    assert [(small.index, small.time) for small in seen] == [(0, 0), (4, 0.16), (8, 0.32)]
    expected = open_frames(source).read(4, 1)[0].reshape(24, 4, 16, 4, 3).mean(axis=(1, 3))
    assert psnr(seen[1].rgb, expected) > 28


def test_a_folder_as_people_keep_one(clip, apply, cycle, tmp_path):
    folder, picture = tmp_path / "Urlaub 2024 ü", noise(8, 12, 3)
    for name in ("写真 1.PNG", "b.tiff", "inner/c.png"):
        write_rgb(folder / name, picture)
    for name in (".DS_Store", "._b.tiff", "Thumbs.db", "broken.jpg"):
        (folder / name).write_bytes(b"\0\5\26\7")
    shutil.copy(clip, folder / "take.mp4")
    ffmpeg("-i", clip, folder / "take.avi")
    message = apply(folder, tmp_path / "out", lut=cycle, status=1).err
    assert "broken.jpg" in message
    assert "1 of 5 files failed" in message
    assert "skipping Thumbs.db, inner" in message
    assert {p.name for p in (tmp_path / "out").iterdir()} == {"写真 1.PNG", "b.tiff", "take.mp4", "take.avi.mp4"}
    assert (read_rgb(tmp_path / "out/写真 1.PNG") == picture[..., [1, 2, 0]]).all()


def test_a_folder_of_frames_is_one_clip_in_natural_order(tmp_path):
    for number in (1, 2, 10, 11, 100):
        write_rgb(tmp_path / "in" / f"f{number}.png", np.full((4, 4, 3), number, np.uint8))
    running_sum = lambda frames: np.cumsum(list(frames), axis=0, dtype=np.uint8)  # noqa: E731
    written = render(tmp_path / "in", tmp_path / "out", lambda _: running_sum, Options(frames=True))
    assert {path.stem: read_rgb(path).max() for path in written} == {
        "f1": 1,
        "f2": 3,
        "f10": 13,
        "f11": 24,
        "f100": 124,
    }


def test_several_luts_and_strength(apply, cycle, tmp_path):
    picture = noise(8, 12, 3)
    write_rgb(tmp_path / "in.png", picture)
    warm = LUT.from_table(LUT.identity().to_table() * np.reshape([1, 0.5, 0.25], (3, 1, 1, 1)))
    warm.write(tmp_path / "warm.cube")
    apply(tmp_path / "in.png", f"{tmp_path}/out/", "--lut", tmp_path / "warm.cube", "--strength", 0.25, lut=cycle)
    expected = 0.75 * picture + 0.25 * picture[..., [1, 2, 0]] * [1, 0.5, 0.25]
    assert np.abs(read_rgb(tmp_path / "out/in.png") - expected).max() <= 0.51
    assert (read_lut(cycle).blend(0).apply(picture) == picture).all()


def test_a_photo_needs_no_heavy_library(identity, tmp_path):
    write_rgb(tmp_path / "in.jpg", noise(8, 8, 3))
    script = (
        "import sys; from lutbench.cli import main; assert main(sys.argv[1:]) == 0;"
        "print(*{'torch', 'av', 'cv2', 'matplotlib'} & set(sys.modules))"
    )
    args = ["apply", tmp_path / "in.jpg", tmp_path / "out.jpg", "--lut", identity]
    assert subprocess.check_output([sys.executable, "-c", script, *args]).strip() == b""
