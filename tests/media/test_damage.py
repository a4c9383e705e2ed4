"""Seeded faults in every container: either all the frames come out, or the file is refused."""

import os
import random
import re
import signal

import av
import numpy as np
import pytest

from lutbench.errors import LutbenchError
from lutbench.media import open_frames
from lutbench.media.times import read_time
from tests.media.tools import ffmpeg, make, probe, sound, times

PLACES = int(os.environ.get("LUTBENCH_FAULTS", "20"))
CLIP, TONE = "testsrc2=s=64x48:r=25:d=2", ("-f", "lavfi", "-i", "sine=r=48000:d=2", "-b:a", "32k")
H264, HEVC = "-c:v libx264 -g 12", "-c:v libx265 -x265-params log-level=none:keyint=12"
CONTAINERS = {
    "plain.mp4": H264,
    "faststart.mov": f"{H264} -movflags +faststart",
    "fragmented.mp4": f"{H264} -movflags frag_keyframe+empty_moov",
    "hevc.mp4": f"{HEVC} -movflags +faststart",
    "phone.3gp": f"{H264} -c:a aac",
    "plain.mkv": f"{H264} -c:a aac",
    "live.mkv": f"{H264} -c:a aac -live 1",
    "plain.webm": "-g 12 -deadline realtime",
    "h264.ts": f"{H264} -c:a aac",
    "hevc.ts": f"{HEVC} -an",
    "camcorder.m2ts": f"{H264} -c:a ac3",
    "plain.mpg": "",
    "plain.vob": "-c:v mpeg2video -bf 2",
    "plain.avi": "",
    "mjpeg.avi": "-c:v mjpeg -an",
    "plain.mxf": "",
    "plain.flv": f"{H264} -c:a aac",
    "plain.wmv": "",
    "plain.ogv": "-c:v libvpx -deadline realtime -c:a libopus -page_duration 200000",
    "plain.nut": "-c:a aac",
    "plain.ivf": "-c:v libvpx -deadline realtime -an",
    "plain.gif": "-an",
    "plain.y4m": "-an",
    "plain.dv": "-s 720x576 -pix_fmt yuv420p -t 0.08 -an",
}


def count_frames(path):
    return sum(1 for _ in open_frames(path).decode_from(0, threads=2))


def holed(data, at, filling):
    return (data[:at] + filling + data[at + len(filling) :])[: len(data)]


def named_time(message):
    return read_time(re.search(r"at (\d+:\d\d\.\d\d)", message)[1])


@pytest.mark.parametrize("name", CONTAINERS)
def test_holes_and_cuts(name, tmp_path):
    source = make(tmp_path / name, *TONE, "-threads", 1, *CONTAINERS[name].split(), source=CLIP)
    whole, frames, chance = source.read_bytes(), count_frames(source), random.Random(name)
    assert frames == (2 if name.endswith("dv") else 50)
    silent, refusals = [], 0
    for _ in range(PLACES):
        at, length = chance.randrange(len(whole)), chance.choice([512, 4096])
        faults = {"zeros": holed(whole, at, bytes(length)), "noise": holed(whole, at, chance.randbytes(length))}
        # A stream that states no length looks whole if it is cut between two of its packets.
        for fault, data in (faults | {"cut": whole[: at | 1]}).items():
            source.write_bytes(data)
            try:
                if count_frames(source) != frames:
                    silent.append((fault, at, length, len(whole)))
            except LutbenchError:
                refusals += 1
    assert not silent
    assert refusals >= PLACES // 2


@pytest.mark.parametrize("name", ["plain.mkv", "plain.webm", "h264.ts", "faststart.mov", "plain.avi"])
@pytest.mark.parametrize("fault", ["hole", "cut"])
def test_damage_is_named_and_can_be_passed(name, fault, apply, tmp_path):
    source, output = make(tmp_path / name, *TONE, *CONTAINERS[name].split(), source=CLIP), tmp_path / "out.mkv"
    whole, packets = source.read_bytes(), probe(source)["video"][0]["packets"]
    at = int(packets[30]["pos"])
    source.write_bytes(whole[: at + 9] if fault == "cut" else holed(whole, at - 16, bytes(512)))
    message = apply(source, output, status=1).err
    assert name in message
    assert "--keep_going" in message
    assert named_time(message) == pytest.approx(1.2, abs=0.25)
    assert not output.exists()

    assert named_time(apply(source, output, "--keep_going").err) == pytest.approx(1.2, abs=0.25)
    kept = times(probe(output)["video"][0])
    assert len(kept) >= 28
    assert fault == "cut" or kept[-1] - kept[0] > 1.8
    assert len(sound(output)) > 40000
    apply(source, tmp_path / "before.mkv", "--end", 0.8)
    assert len(times(probe(tmp_path / "before.mkv")["video"][0])) in (19, 20)  # AVI leaves out the second


def test_an_interrupted_recording_keeps_its_frames(apply, tmp_path):
    source = make(tmp_path / "in.mkv", *TONE, *CONTAINERS["live.mkv"].split(), source=CLIP)
    source.write_bytes(source.read_bytes()[: source.stat().st_size * 3 // 4])
    assert "truncated" in apply(source, tmp_path / "out.mp4", status=1).err
    apply(source, tmp_path / "out.mp4", "--keep_going")
    assert len(times(probe(tmp_path / "out.mp4")["video"][0])) == len(times(probe(source)["video"][0])) > 30


@pytest.mark.parametrize("name", ["plain.webm", "plain.flv", "phone.3gp"])
def test_a_lost_first_frame(name, tmp_path):
    source = make(tmp_path / name, *TONE, *CONTAINERS[name].split(), source=CLIP)
    source.write_bytes(holed(source.read_bytes(), int(probe(source)["video"][0]["packets"][0]["pos"]), bytes(512)))
    with pytest.raises(LutbenchError, match="damaged"):
        count_frames(source)


def test_damaged_sound_is_named(apply, tmp_path):
    source = make(tmp_path / "in.ts", *TONE, *CONTAINERS["h264.ts"].split(), source=CLIP)
    data = source.read_bytes()
    middle = [packet["pos"] for packet in probe(source)["audio"][0]["packets"] if "pos" in packet][2]
    source.write_bytes(holed(data, data.index(b"\xff\xf1", int(middle)), b"\0"))
    assert "the audio is damaged" in apply(source, tmp_path / "out.mp4", status=1).err
    apply(source, tmp_path / "out.mp4", "--keep_going")
    assert len(sound(tmp_path / "out.mp4")) > 90000


def test_packets_lost_from_a_broadcast(tmp_path):
    source = make(tmp_path / "in.ts", *TONE, *CONTAINERS["h264.ts"].split(), source=CLIP)
    whole, packets = source.read_bytes(), probe(source)["video"][0]["packets"]
    for first in range(5, 45, 3):
        source.write_bytes(whole[: int(packets[first]["pos"])] + whole[int(packets[first + 2]["pos"]) :])
        with pytest.raises(LutbenchError, match="damaged"):
            count_frames(source)


@pytest.mark.parametrize("name", [name for name in CONTAINERS if name[-3:] not in ("y4m", ".dv", "mxf")])
def test_an_uneven_rate_is_no_damage(name, tmp_path):
    uneven = ["-vf", "select='not(between(n,10,30))*not(eq(mod(n,7),3))'", "-fps_mode", "passthrough"]
    source = make(tmp_path / name, *TONE, *uneven, *CONTAINERS[name].split(), source=CLIP)
    assert count_frames(source) == 25


@pytest.mark.parametrize("name", ["plain.mp4", "plain.mkv", "plain.webm", "plain.avi"])
def test_data_after_the_end_is_no_damage(name, tmp_path):
    source = make(tmp_path / name, *TONE, *CONTAINERS[name].split(), source=CLIP)
    source.write_bytes(source.read_bytes() + bytes(3000) + b"SEFT")
    assert count_frames(source) == 50


def test_segments_that_are_joined_are_no_damage(tmp_path):
    make(tmp_path / "%d.ts", *TONE, *H264.split(), "-f", "segment", "-segment_time", 0.4, source=CLIP)
    (tmp_path / "all.ts").write_bytes(b"".join(path.read_bytes() for path in sorted(tmp_path.glob("?.ts"))))
    assert count_frames(tmp_path / "all.ts") == 50


def test_listening_leaves_the_log_as_it_was(clip):
    open_frames(clip)
    assert av.logging.get_level() is None


@pytest.mark.parametrize("name", ["out.mp4", "out.mov", "out.mkv", "out.webm"])
def test_a_write_limit_leaves_the_older_file(name, clip, apply, tmp_path):
    resource = pytest.importorskip("resource", reason="needs a limit on file size to stand in for a full disk")
    source, output = tmp_path / "in.mp4", tmp_path / name
    ffmpeg("-stream_loop", 3, "-i", clip, "-c", "copy", source)
    apply(source, output)
    older, limits = output.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    assert signal.getsignal(signal.SIGXFSZ) == signal.SIG_IGN
    for limit in np.linspace(1000, len(older) - 1, 10, dtype=int).tolist():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limits[1]))
        try:
            message = apply(source, output, "--overwrite", status=1).err
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert name in message
        assert output.read_bytes() == older
        assert sorted(tmp_path.iterdir()) == [source, output]
