"""--start and --end, and the times that they take."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lutbench.errors import LutbenchError
from lutbench.lut import LUT
from lutbench.media import Options, open_frames, read_rgb, render, write_rgb
from lutbench.media.times import Timecode, read_time, show_time
from tests.media.tools import ffmpeg, make, probe, raw, sound, times

NTSC = Fraction(30000, 1001)
BEEP = ["-f", "lavfi", "-i", r"aevalsrc=gte(t\,12)*sin(2000*(t-12)):d=14:s=48000"]


def numbered(seconds, rate=25):
    """The left half's luma counts frames in twenties, and the right half's in ones."""
    luma = "20+10*if(lt(X,16),floor(N/20),mod(N,20))"
    return f"nullsrc=s=32x32:r={rate}:d={seconds},format=yuv420p,geq='{luma}':128:128"


def numbers(path):
    digits = np.round((raw(path, pix_fmt="yuv420p").reshape(-1, 48, 32)[:, 8, [4, 28]] - 20.0) / 10)
    return (digits @ [20, 1]).astype(int).tolist()


@pytest.mark.parametrize(
    ("name", "args", "suffix", "slack"),
    [
        ("in.mp4", "-x264-params keyint=20:open-gop=1", ".mp4", 0.001),
        ("in.mp4", "-g 20", ".mkv", 0.002),
        ("in.mp4", "-g 20", ".webm", 0.002),
        ("in.mkv", "-g 20 -c:a flac", ".mkv", 0.002),
        ("in.mov", "-g 20 -c:a pcm_s24le", ".mov", 0.001),
        ("in.ts", "-g 20 -c:v libx264 -c:a aac", ".mp4", 0.001),
        ("in.mpg", "-q:v 2 -bf 2", ".mov", 0.002),
        ("in.avi", "-c:v mjpeg -q:v 2 -c:a pcm_s16le -color_range tv -strict -1", ".mkv", 0.002),
    ],
)
def test_picture_and_sound_are_cut_together(name, args, suffix, slack, apply, tmp_path):
    source, output = make(tmp_path / name, *BEEP, *args.split(), source=numbered(14)), tmp_path / f"out{suffix}"
    apply(source, output, "--start", 11.49, "--end", "0:12.6")
    assert numbers(output) == list(range(287, 315))
    assert times(probe(output)["video"][0]) == [Fraction(n, 25) for n in range(28)]
    samples = sound(output)[:, 0]
    assert np.argmax(samples > 0.3) / 48000 == pytest.approx(12 - 11.48, abs=slack)
    assert len(samples) / 48000 == pytest.approx(1.12, abs=0.03)


@pytest.mark.parametrize(
    ("first", "args", "kept", "label"),
    [
        ("00:59:59;20", "--start 01:00:00:00 --end 01:00:00;05", range(10, 15), "01:00:00;00"),
        ("01:00:59;20", "--start 01:01:00;02", range(10, 30), "01:01:00;02"),
        ("10:00:00:00", "--start 00:00:00:25", range(25, 30), "10:00:00:25"),
        ("10:00:00:00", "--end 0.09", range(2), "10:00:00:00"),
    ],
)
def test_timecode(first, args, kept, label, apply, tmp_path):
    source = make(tmp_path / "in.mov", "-timecode", first, source=numbered(1, NTSC))
    apply(source, tmp_path / "out.mov", *args.split())
    assert numbers(tmp_path / "out.mov") == list(kept)
    assert probe(tmp_path / "out.mov")["video"][0]["tags"]["timecode"] == label


@pytest.mark.parametrize("suffix", [".mkv", ".mp4"])
def test_subtitles_and_chapters_move(suffix, apply, tmp_path):
    cues = [("0,000", "0,200", "gone"), ("0,300", "0,700", "begun"), ("0,900", "1,900", "long")]
    (tmp_path / "a.srt").write_text("".join(f"1\n00:00:0{a} --> 00:00:0{b}\n{text}\n\n" for a, b, text in cues))
    marks = "".join(f"[CHAPTER]\nTIMEBASE=1/10\nSTART={a}\nEND={b}\ntitle={a}\n" for a, b in [(0, 2), (2, 8), (8, 20)])
    (tmp_path / "meta").write_text(f";FFMETADATA1\n{marks}")
    source = make(
        tmp_path / "in.mkv", "-i", tmp_path / "a.srt", "-i", tmp_path / "meta", "-c:s", "srt", source=numbered(2)
    )
    output = tmp_path / f"out{suffix}"
    apply(source, output, "--start", 0.4, "--end", 1.2)
    assert ffmpeg("-copyts", "-i", output, "-f", "srt", "-").decode().split() == [
        *("1", "00:00:00,000", "-->", "00:00:00,300", "begun"),
        *("2", "00:00:00,500", "-->", "00:00:00,800", "long"),
    ]
    chapters = [(c["tags"]["title"], float(c["start_time"]), float(c["end_time"])) for c in probe(output)["chapters"]]
    assert chapters == [("2", 0, 0.4), ("8", 0.4, 0.8)]


def test_a_transform_sees_only_the_trimmed_clip(tmp_path):
    source = make(tmp_path / "in.mp4", "-g", 10, source=numbered(3))

    def plan(clip):
        assert (len(clip.frames), clip.skipped, clip.index_at(1.2)) == (50, 25, 5)
        assert [(small.index, small.time) for small in clip.thumbnails(8, every=25)] == [(0, 0), (25, 1)]
        assert np.array_equal(clip.frames.read(31, 1)[0], list(clip.frames)[31])
        assert clip.frames.read(0, 1)[0, 8, [4, 28], 0].tolist() == pytest.approx([16, 63], abs=2)  # frame 25
        return lambda frames: (np.full_like(frame, index) for index, frame in enumerate(frames, clip.start))

    render(source, tmp_path / "at.png", plan, Options(start="0:01", preview=2.4))
    assert (read_rgb(tmp_path / "at.png") == 35).all()


@pytest.mark.parametrize("name", ["in.y4m", "in.mkv", "in.mp4"])
def test_a_time_means_the_frame_on_the_screen(name, tmp_path):
    frames = open_frames(make(tmp_path / name, source=numbered(1, NTSC)))
    assert [frames.frame_at(round(float(n / NTSC), 3), NTSC) for n in range(30)] == list(range(30))
    assert [frames.frame_at(float((n + 0.9) / NTSC), NTSC) for n in range(30)] == list(range(30))


def test_a_folder_of_frames_is_trimmed(apply, tmp_path):
    for number in range(6):
        write_rgb(tmp_path / "in" / f"{number}.png", np.full((8, 8, 3), number, np.uint8))
    apply(tmp_path / "in", tmp_path / "out.mkv", "--frames", "--codec", "ffv1", "--start", 0.08, "--end", "0:00:00:05")
    assert raw(tmp_path / "out.mkv")[:: 8 * 8 * 3].tolist() == [2, 3, 4]


@pytest.mark.parametrize("time", [-1, "soon", float("nan"), "1:2:3:4:5"])
def test_what_is_no_time(time, tmp_path):
    with pytest.raises(LutbenchError, match="--start must be a time"):
        render(tmp_path, tmp_path, LUT.identity(), Options(start=time))


def test_drop_frame_labels():
    assert [Timecode.read(text).count(NTSC) for text in ("00:01:00;02", "00:10:00;00", "01:00:00;00")] == [
        1800,
        17982,
        107892,
    ]


@given(st.integers(0, 2_000_000), st.sampled_from([NTSC, 2 * NTSC, Fraction(25)]), st.booleans())
def test_labels_count_back_to_their_frames(count, rate, drop):
    assert read_time(str(Timecode(0, 0, 0, 0, drop).plus(count, rate))).count(rate) == count


@given(st.integers(0, 10**7))
def test_a_time_that_is_shown_can_be_typed(hundredths):
    assert read_time(show_time(hundredths / 100)) == pytest.approx(hundredths / 100)
