"""`-` as the input and the output."""

import os
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress

import pytest

from lutbench.errors import LutbenchError
from lutbench.media import render
from tests.media.tools import HLG, SMOOTH, ffmpeg, make, probe, psnr, shown, times


@contextmanager
def piped_in(data):
    def feed():
        with suppress(BrokenPipeError), os.fdopen(write, "wb") as pipe:
            pipe.write(data)

    (read, write), before = os.pipe(), os.dup(0)
    os.dup2(read, 0)
    os.close(read)
    feeder = threading.Thread(target=feed)
    feeder.start()
    try:
        yield
    finally:
        os.dup2(before, 0)
        os.close(before)
        feeder.join()


@contextmanager
def piped_out(path):
    before = os.dup(1)
    with path.open("wb") as file:
        os.dup2(file.fileno(), 1)
    try:
        yield
    finally:
        os.dup2(before, 1)
        os.close(before)


def test_between_two_programs(clip, cycle, tmp_path):
    stream = ffmpeg("-i", clip, "-c:v", "rawvideo", "-c:a", "pcm_s16le", "-f", "nut", "-")
    command = [sys.executable, "-m", "lutbench", "apply", "-", "-", "--lut", cycle]
    done = subprocess.run(command, input=stream, capture_output=True, check=True, cwd=tmp_path)
    (tmp_path / "out.mkv").write_bytes(done.stdout)
    assert [stream["codec_name"] for stream in probe(tmp_path / "out.mkv")["streams"]] == ["rawvideo", "pcm_s16le"]
    assert psnr(shown(tmp_path / "out.mkv"), shown(clip).reshape(-1, 3)[:, [1, 2, 0]]) > 22


@pytest.mark.parametrize("form", ["yuv4mpegpipe", "matroska", "mpegts", "mp4 -movflags frag_keyframe+empty_moov"])
def test_streams_that_are_read(form, apply, tmp_path):
    source = make(tmp_path / "in.mp4", "-pix_fmt", "yuv420p", source=SMOOTH)
    with piped_in(ffmpeg("-i", source, *(() if "yuv" in form else ("-c", "copy")), "-f", *form.split(), "-")):
        apply("-", tmp_path / "out.mp4")
    assert len(times(probe(tmp_path / "out.mp4")["video"][0])) == 5
    assert psnr(shown(tmp_path / "out.mp4"), shown(source)) > 40


@pytest.mark.parametrize("pix_fmt", ["yuv420p10le", "yuv422p", "yuva444p10le", "yuva420p", "gbrp16le", "bgr0", "bgra"])
def test_the_stream_that_is_written_loses_nothing(pix_fmt, apply, tmp_path):
    tags = HLG if pix_fmt == "yuv420p10le" else "null"
    source = make(tmp_path / "in.mkv", "-vf", f"format={pix_fmt},setsar=4/3,{tags}", "-c:v", "ffv1", source=SMOOTH)
    with piped_out(tmp_path / "out.mkv"):
        apply(source, "-", "--lut_kind", "native")
    before, after = (probe(path)["video"][0] for path in (source, tmp_path / "out.mkv"))
    assert (after["sample_aspect_ratio"], after.get("color_transfer")) == ("4:3", before.get("color_transfer"))
    assert psnr(shown(tmp_path / "out.mkv"), shown(source)) > 48


def test_what_must_seek_says_so(clip, apply, tmp_path):
    stream = ffmpeg("-i", clip, "-c", "copy", "-f", "matroska", "-")
    with piped_in(stream):
        assert "--start needs to seek" in apply("-", tmp_path / "out.mp4", "--start", 0.1, status=1).err
    with piped_in(stream), pytest.raises(LutbenchError, match="needs to seek"):
        render("-", tmp_path / "out.mp4", lambda given: list(given.thumbnails()))
    with piped_in(make(tmp_path / "long.mp4", "-crf", 0, source="testsrc2=s=320x240:d=1").read_bytes()):
        assert "needs seeking" in apply("-", tmp_path / "out.mp4", status=1).err
    assert not (tmp_path / "out.mp4").exists()


def test_a_stream_that_breaks_off_is_refused(clip, apply, tmp_path):
    stream = ffmpeg("-i", clip, "-c", "copy", "-f", "matroska", "-")
    with piped_in(stream[: len(stream) * 3 // 4]):
        assert "truncated" in apply("-", tmp_path / "out.mp4", status=1).err
    assert not (tmp_path / "out.mp4").exists()
