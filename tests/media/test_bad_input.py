"""Bad input gets one message, a failing status, and leaves every file as it was."""

import shutil
import struct
import subprocess
import sys
import zlib

import pytest

from lutbench.lut import LUT
from lutbench.media import Options, read_rgb, render, write_rgb
from tests.media.tools import ffmpeg, make, noise


@pytest.fixture
def refused(apply, tmp_path):
    def run(source, output, *args, **options):
        before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
        lines = apply(source, tmp_path / output, *args, status=1, **options).err.splitlines()
        assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before
        (message,) = [line for line in lines if line.strip() and "frames/s" not in line and "audio does" not in line]
        return message

    return run


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".webp", ".tif", ".heic"])
@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
def test_truncated_image(suffix, dtype, refused, tmp_path):
    source = tmp_path / f"cut{suffix}"
    write_rgb(source, noise(64, 64, 3, dtype=dtype))
    source.write_bytes(source.read_bytes()[: source.stat().st_size * 2 // 3])
    assert source.name in refused(source, "out.png")


@pytest.mark.parametrize("name", ["in.mp4", "in.png"])
@pytest.mark.parametrize("content", [None, b"", b"not a picture" * 50])
def test_unreadable(name, content, refused, tmp_path):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    assert name in refused(tmp_path / name, "out" + name[2:])


def test_audio_with_cover_art_has_no_picture(refused, tmp_path):
    source = make(tmp_path / "song.mp4", "-frames:v", 1, "-c:v", "png", "-disposition:v", "attached_pic", audio=True)
    assert "no video stream" in refused(source, "out.mp4")


def test_only_plain_files_are_opened(clip, apply, refused, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(clip, "clip.mp4")
    for protocol in ("concat:clip.mp4|clip.mp4", "file:clip.mp4", "cache:clip.mp4"):
        assert "no such file" in refused(protocol, "out.mp4")
    assert "not URLs" in refused(f"file://{clip}", "out.mp4")
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile clip.mp4\n")
    assert "not a readable video" in refused("list.mp4", "out.mp4")
    shutil.copy(clip, "take 1: 100%d.mp4")
    apply("take 1: 100%d.mp4", "pipe:1.mp4")
    assert (tmp_path / "pipe:1.mp4").stat().st_size > 1000


def test_frames_past_the_limit(refused, tmp_path):
    source = tmp_path / "huge.png"
    write_rgb(source, noise(8, 8, 3))
    data = source.read_bytes()
    header = b"IHDR" + struct.pack(">II", 20000, 20000) + data[24:29]
    source.write_bytes(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])
    assert "limit of 16384" in refused(source, "out.png")
    ffmpeg("-f", "lavfi", "-i", "color=s=16400x16:d=0.04", "-c:v", "ffv1", tmp_path / "wide.mkv")
    assert "limit of 16384" in refused(tmp_path / "wide.mkv", "out.mp4")


def test_outputs_are_replaced_only_on_request_and_inputs_never(apply, refused, tmp_path):
    source, output, hald = tmp_path / "in.png", tmp_path / "out.png", tmp_path / "hald.png"
    write_rgb(source, noise(8, 8, 3))
    LUT.identity(4).write(hald)
    output.write_text("precious")
    assert "--overwrite" in refused(source, "out.png")
    (tmp_path / "link.png").symlink_to(source)
    (tmp_path / "hard.png").hardlink_to(source)
    for name in ("in.png", "link.png", "hard.png", "hald.png", "."):
        assert "never replaced" in refused(source, name, "--overwrite", lut=hald)
    assert "never replaced" in refused(tmp_path, ".", "--overwrite")
    apply(source, output, "--overwrite")
    assert (read_rgb(output) == read_rgb(source)).all()


@pytest.mark.parametrize(
    ("output", "args", "expected"),
    [
        ("out.png", "", "--preview"),
        ("out.mp4", "--preview 0", "one image"),
        ("out.avi", "", ".mkv"),
        ("out.mp4", "--codec prores", ".mov"),
        ("out.mp4", "--codec h246", "Did you mean 'h264'"),
        ("out.mp4", "--preset quick", "veryfast"),
        ("out.mp4", "--crf 70", "0 to 51"),
        ("out.mkv", "--codec ffv1 --crf 3", "does not apply"),
        ("out.mp4", "--codec h264 --bit_depth 12", "8 or 10"),
        ("out.mp4", "--chroma 411", "420, 422, 444"),
        ("out.mov", "--codec prores --chroma 420", "422 or 444"),
        ("out.mov", "--codec dnxhr", "256x120"),
        ("out.mp4", "--start 0.5", "past the end, at 0:00.40"),
        ("out.mp4", "--start 0.2 --end 0.2", "one frame after"),
        ("out.mp4", "--start 00:00:00:25", "no timecode at 25 frames"),
        ("out.png", "--start 0.2 --preview 0.1", "before --start"),
    ],
)
def test_options_that_do_not_fit(output, args, expected, clip, refused):
    assert expected in refused(clip, output, *args.split())


def test_an_interruption_leaves_the_old_output(clip, tmp_path):
    def interrupted(frames):
        yield next(frames)
        raise KeyboardInterrupt

    (tmp_path / "out.mp4").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        render(clip, tmp_path / "out.mp4", lambda _: interrupted, Options(overwrite=True))
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.mp4", "old")]


@pytest.mark.parametrize("args", [["out.mp4"], ["out.png", "--preview", "0"]])
def test_a_full_disk_leaves_nothing(args, clip, identity, tmp_path):
    resource = pytest.importorskip("resource", reason="needs a limit on file size to stand in for a full disk")
    done = subprocess.run(
        [sys.executable, "-B", "-m", "lutbench", "apply", clip, *args, "--lut", identity],
        cwd=tmp_path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert args[0] in done.stderr
    assert "Traceback" not in done.stderr
    assert list(tmp_path.iterdir()) == []
