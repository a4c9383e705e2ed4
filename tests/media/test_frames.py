import multiprocessing
import pickle
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lutbench.errors import LutbenchError
from lutbench.media import natural_key, open_frames, write_rgb
from lutbench.media.video.reader import VideoReader
from tests.media.tools import ACCURATE, ffmpeg, make, noise, psnr, raw, shown

LONGER = "testsrc2=s=64x48:r=25:d=1.2"


@pytest.fixture(
    scope="module", params=["clip.mp4", "clip.mkv", "clip.ts", "clip.avi", "clip.flv", "clip.nut", "clip.vob"]
)
def video(request, tmp_path_factory):
    """30 frames with B-frames and open groups of pictures."""
    path = tmp_path_factory.mktemp("frames") / request.param
    frames = open_frames(make(path, "-c:v", "libx264", "-x264-params", "keyint=7:open-gop=1", source=LONGER))
    return frames, np.stack(list(frames))


@given(reads=st.lists(st.tuples(st.integers(0, 26), st.integers(1, 4)), min_size=1, max_size=2))
def test_random_access_equals_streaming(video, reads):
    frames, everything = video
    assert len(frames) == len(everything) == 30
    for start, count in reads:
        assert np.array_equal(frames.read(start, count), everything[start : start + count])


def test_sequential_reads_open_the_file_once(clip, monkeypatch):
    frames, opened, original = open_frames(clip), [], VideoReader.__init__
    assert len(frames) == 10
    monkeypatch.setattr(VideoReader, "__init__", lambda *args, **kw: opened.append(original(*args, **kw)))
    assert sum(len(frames.read(start, 2)) for start in range(0, 10, 2)) == 10
    assert len(opened) == 1
    with pytest.raises(IndexError):
        frames.read(9, 2)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_clip_in_use_survives_pickling_and_forking(clip):
    frames = open_frames(clip)
    everything = np.stack(list(frames))
    frames.read(0, 2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert np.array_equal(pool.apply_async(frames.read, (2, 8)).get(60), everything[2:])
    assert np.array_equal(pickle.loads(pickle.dumps(frames)).read(5, 1), everything[5:6])
    assert np.array_equal(frames.read(2, 8), everything[2:])


@pytest.mark.parametrize("matrix", ["bt709", "smpte170m"])
@pytest.mark.parametrize("scale", ["tv", "pc"])
def test_colours_match_ffmpeg(matrix, scale, tmp_path):
    graph = f"format=rgb24,gblur=3,scale=out_color_matrix={matrix}:out_range={scale},format=yuv420p"
    path = make(tmp_path / "in.mp4", "-vf", graph, "-frames:v", 1)
    # Unless it is told, ffmpeg's scale filter ignores where H.264 puts its chroma samples.
    assert psnr(open_frames(path).read(0, 1), raw(path, "-vf", f"scale=in_chroma_loc=left:{ACCURATE}")) > 40


@pytest.mark.parametrize("turn", [0, 90, 180, 270])
@pytest.mark.parametrize("mirror", [[], ["-display_hflip"]])
def test_frames_are_upright(turn, mirror, clip, tmp_path):
    ffmpeg("-display_rotation", turn, *mirror, "-i", clip, "-c", "copy", tmp_path / "in.mp4")
    frames = open_frames(tmp_path / "in.mp4")
    assert frames.size == ((96, 64) if turn % 180 else (64, 96))
    assert psnr(frames.read(0, 10), shown(tmp_path / "in.mp4")) > 26


def test_ten_bit_white_is_white(tmp_path):
    path = make(tmp_path / "in.mkv", "-vf", "format=yuv420p10le,geq=940:512:512", "-c:v", "ffv1")
    assert (open_frames(path).read(0, 1) == 65535).all()


def test_a_frame_of_another_size_is_named(tmp_path):
    write_rgb(tmp_path / "1.png", noise(4, 6, 3))
    write_rgb(tmp_path / "2.png", noise(6, 6, 3))
    with pytest.raises(LutbenchError, match=r"2\.png is 6x6.*6x4"):
        list(open_frames(tmp_path))


@given(st.lists(st.integers(0, 10**6), unique=True))
def test_names_sort_by_their_numbers(numbers):
    assert sorted((f"f{n}.png" for n in numbers), key=natural_key) == [f"f{n}.png" for n in sorted(numbers)]


def test_a_seek_in_an_old_x264_stream_gives_what_playing_gives(tmp_path):
    options = "-c:v", "libx264", "-pix_fmt", "yuv420p", "-qp", 0, "-g", 7, "-x264-params", "partitions=i8x8:8x8dct=1"
    path = make(tmp_path / "old.mp4", *options, source="mandelbrot=s=96x64,trim=end_frame=20")
    new = np.stack(list(open_frames(path)))
    path.write_bytes(re.sub(rb"x264 - core \d{3}", b"x264 - core 142", path.read_bytes()))
    played = np.stack(list(open_frames(path)))
    assert not np.array_equal(played[15:17], new[15:17])
    assert np.array_equal(open_frames(path).read(15, 2), played[15:17])
