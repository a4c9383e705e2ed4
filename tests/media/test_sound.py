"""Every channel of every track reaches the output."""

import av
import numpy as np
import pytest

from lutbench.errors import LutbenchError
from lutbench.media import Options, render
from lutbench.media.video import tracks
from tests.media.tools import make, probe


def tones(count, seconds=0.4, rate=48000):
    """Channel k, from 1, holds 400k Hz."""
    waves = "|".join(f"sin(2*PI*{400 * k}*t)/2" for k in range(1, count + 1))
    return ["-f", "lavfi", "-i", f"aevalsrc={waves}:d={seconds}:s={rate}"]


def heard(path, start=0.1):
    """The tones in each channel of each track, in units of 400 Hz."""
    found = []
    with av.open(path) as file:
        decoded = {stream.index: [] for stream in file.streams.audio}
        for packet in file.demux(file.streams.audio):
            for frame in packet.decode():
                (packed,) = av.AudioResampler("flt").resample(frame)
                decoded[packet.stream.index].append(packed.to_ndarray().reshape(frame.samples, -1))
    for parts in decoded.values():
        samples = np.concatenate(parts)[round(start * 48000) :][:9600]
        levels = np.abs(np.fft.rfft(samples, axis=0))[::80][:20] / 4800
        found += [np.flatnonzero(channel > 0.1).tolist() for channel in levels.T]
    return found


@pytest.mark.parametrize(
    ("count", "suffix"),
    [(3, ".mp4"), (4, ".mp4"), (6, ".mp4"), (8, ".webm"), (16, ".mp4"), (3, ".mov"), (16, ".mov"), (4, ".mkv")],
)
def test_microphones_with_no_layout(count, suffix, apply, tmp_path):
    source = make(tmp_path / "in.mxf", *tones(count), "-af", f"channelmap=channel_layout={count}C")
    assert "channel_layout" not in probe(source)["audio"][0]
    apply(source, tmp_path / f"out{suffix}")
    assert heard(tmp_path / f"out{suffix}") == [[k] for k in range(1, count + 1)]
    apply(source, tmp_path / f"cut{suffix}", "--start", 0.04)
    assert heard(tmp_path / f"cut{suffix}") == heard(tmp_path / f"out{suffix}")


@pytest.fixture
def camera_mp4(tmp_path):
    """PCM in an MP4 that names no layout, as Sony's cameras write it."""
    path = make(tmp_path / "in.mov", *tones(2), "-c:a", "pcm_s16be")
    path = path.rename(path.with_suffix(".mp4"))
    path.write_bytes(path.read_bytes().replace(b"chan", b"free"))
    return path


@pytest.mark.parametrize(("suffix", "codec"), [(".mp4", "aac"), (".mov", "pcm_s16be"), (".mkv", "pcm_s16be")])
def test_a_cameras_pcm(suffix, codec, camera_mp4, apply, tmp_path):
    apply(camera_mp4, tmp_path / f"out{suffix}")
    assert [stream["codec_name"] for stream in probe(tmp_path / f"out{suffix}")["audio"]] == [codec]
    assert heard(tmp_path / f"out{suffix}") == [[1], [2]]


def test_the_trailer_is_tried_before_any_frame(camera_mp4, tmp_path, monkeypatch):
    monkeypatch.setattr(tracks, "_can_copy", lambda *_: True)  # the muxer then refuses the track only at the end
    with pytest.raises(LutbenchError, match="cannot write"):
        render(camera_mp4, tmp_path / "out.mp4", lambda _: pytest.fail("the work began"), Options())


@pytest.mark.parametrize(("codec", "suffix"), [("ac3", ".webm"), ("aac", ".mp4"), ("ac3", ".mkv")])
def test_a_layout_and_rate_that_change(codec, suffix, apply, tmp_path):
    parts = [
        make(tmp_path / f"{at}.ts", *tones(count, 0.6, rate), "-c:a", codec, source="testsrc2=s=64x48:d=0.6")
        for at, (count, rate) in enumerate([(2, 44100), (6, 48000), (2, 48000)])
    ]
    (tmp_path / "in.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    output = tmp_path / f"out{suffix}"
    apply(tmp_path / "in.ts", output)
    assert heard(output) == heard(output, 1.5) == [[1], [2], [], [], [], []]
    assert heard(output, 0.85) == [[1], [2], [3], [], [5], [6]]  # the subwoofer's channel never held 1600 Hz
