"""Sizes, sampling, crops and streams: the picture that a player shows stays the same."""

import numpy as np
import pytest
from PIL import Image

from lutbench.media import open_frames
from tests.media.tools import SMOOTH, ffmpeg, make, probe, psnr, raw, shown, times


def smooth(path, size, pix_fmt, *filters):
    graph = ",".join([f"scale={size},setsar=1,format={pix_fmt}", *filters])
    return make(path, "-vf", graph, "-c:v", "ffv1", "-frames:v", 2, source=SMOOTH)


@pytest.mark.parametrize(
    ("pix_fmt", "name", "args", "written"),
    [
        ("yuv422p10le", "out.mp4", "", "yuv420p10le"),
        ("yuv444p", "out.mp4", "", "yuv420p"),
        ("yuv444p", "out.webm", "", "yuv420p"),
        ("yuv422p", "out.mov", "", "yuv422p"),
        ("yuv444p", "out.mkv", "", "yuv444p"),
        ("yuv422p", "out.mp4", "--chroma 422", "yuv422p"),
        ("yuv422p", "out.mov", "--chroma 4:2:0", "yuv420p"),
        ("yuv420p", "out.mov", "--chroma 444 --codec prores", "yuv444p12le"),
        ("bgr0", "out.mkv", "--chroma 422 --codec ffv1", "yuv422p"),
        ("yuv420p", "out.mov", "--codec dnxhr", "yuv422p"),
        ("yuv422p10le", "out.mov", "--codec dnxhr", "yuv422p10le"),
        ("yuv444p", "out.mov", "--codec dnxhr", "yuv444p10le"),
        ("bgr0", "out.mov", "--codec dnxhr", "yuv444p10le"),
    ],
)
def test_chroma(pix_fmt, name, args, written, apply, tmp_path):
    source = smooth(tmp_path / "in.mkv", "256x128", pix_fmt)
    apply(source, tmp_path / name, *args.split())
    assert probe(tmp_path / name)["video"][0]["pix_fmt"] == written
    assert psnr(shown(tmp_path / name), shown(source)) > 39


@pytest.mark.parametrize(
    ("size", "name", "args"),
    [
        ("95x63", "out.mp4", ""),
        ("96x63", "out.mp4", "--codec hevc"),
        ("95x64", "out.mov", ""),
        ("95x63", "out.mkv", ""),
        ("95x63", "out.webm", ""),
        ("95x63", "out.mov", "--codec prores"),
        ("257x121", "out.mov", "--codec dnxhr"),
    ],
)
def test_an_odd_size_is_shown_as_it_was(size, name, args, apply, tmp_path):
    source, output = smooth(tmp_path / "in.mkv", size, "yuv420p"), tmp_path / name
    apply(source, output, *args.split())
    (stream,) = probe(output)["video"]
    assert stream["pix_fmt"].startswith("yuv422" if "--codec" in args and name == "out.mov" else "yuv420p")
    crop = next((data for data in stream.get("side_data_list", []) if "crop_right" in data), {})
    assert f"{stream['width'] - crop.get('crop_right', 0)}x{stream['height'] - crop.get('crop_bottom', 0)}" == size
    width, height = map(int, size.split("x"))
    whole = raw(output, before=("-apply_cropping", "codec")).reshape(2, stream["height"], stream["width"], 3)
    assert psnr(whole[:, :height, :width], shown(source)) > 36
    assert np.abs(whole[:, -1, -1].astype(int) - whole[:, height - 1, width - 1]).max() < 6


@pytest.mark.parametrize("name", ["out.mp4", "out.mkv"])
def test_padding_keeps_rotation_aspect_and_fields(name, apply, tmp_path):
    plain = smooth(tmp_path / "plain.mkv", "95x62", "yuv420p", "setsar=2,setfield=bff")
    ffmpeg("-display_rotation", 90, "-i", plain, "-c", "copy", tmp_path / "in.mkv")
    apply(tmp_path / "in.mkv", tmp_path / name)
    before, after = (open_frames(tmp_path / each).format for each in ("in.mkv", name))
    assert (after.upright_size, after.pixel_aspect, after.field_order) == ((95, 62), 2, "bff")
    assert after.orientation == before.orientation


def test_a_crop_in_the_container_hides_its_border(backend, apply, tmp_path):
    framed = make(tmp_path / "in.mov", "-vf", "pad=128:96:16:16:red", "-pix_fmt", "yuv420p", "-crf", 0, source=SMOOTH)
    data, aperture = framed.read_bytes(), b"".join(n.to_bytes(4) for n in (96, 1, 64, 1, 0, 1, 0, 1))
    at = data.rindex(b"pasp") - 4
    data = bytearray(data[:at] + (40).to_bytes(4) + b"clap" + aperture + data[at:])
    for box in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"avc1"):
        start = data.rindex(box, 0, at) - 4
        data[start : start + 4] = (int.from_bytes(data[start : start + 4]) + 40).to_bytes(4)
    framed.write_bytes(data)
    apply(framed, tmp_path / "out.mp4")
    assert open_frames(framed).size == (64, 96)
    assert psnr(shown(tmp_path / "out.mp4"), shown(make(tmp_path / "plain.mkv", "-c:v", "ffv1", source=SMOOTH))) > 38


def parts_joined(folder, *graphs):
    parts = [
        make(folder / f"{at}.ts", "-c:v", "libx264", source=f"{graph},format=yuv420p")
        for at, graph in enumerate(graphs)
    ]
    (folder / "in.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    return folder / "in.ts"


def white_box(frame):
    rows, columns = np.nonzero(frame[..., 1] > 128)
    return np.ptp(columns) + 1, np.ptp(rows) + 1


def test_a_recording_that_turns_keeps_its_shapes(apply, tmp_path):
    square = "color=s={}:d=0.4,drawbox=28:28:40:40:white:fill"
    source = parts_joined(tmp_path, square.format("96x160"), square.format("160x96"))
    ffmpeg("-i", source, "-c", "copy", tmp_path / "in.mkv")
    assert "changes to 160x96 at 0:00.40" in apply(tmp_path / "in.mkv", tmp_path / "out.mp4").err
    frames = shown(tmp_path / "out.mp4").reshape(20, 160, 96, 3)
    assert white_box(frames[0]) == (40, 40)
    assert white_box(frames[-1]) == pytest.approx((24, 24), abs=1)
    apply(source, tmp_path / "later.mp4", "--start", 0.5)
    assert open_frames(tmp_path / "later.mp4").size == (96, 160)


def test_fewer_wider_pixels_still_fill_the_frame(apply, tmp_path):
    source = parts_joined(tmp_path, "color=white:s=96x64:d=0.4", "color=white:s=48x64:d=0.4,setsar=2")
    apply(source, tmp_path / "out.mp4")
    assert shown(tmp_path / "out.mp4").min() > 240


@pytest.mark.parametrize(
    ("size", "rate", "pix_fmt"), [("720x480", "30000/1001", "yuv411p"), ("720x576", "25/1", "yuv420p")]
)
def test_dv_has_its_true_rate(size, rate, pix_fmt, apply, tmp_path):
    source = make(tmp_path / "in.dv", "-frames:v", 2, "-pix_fmt", pix_fmt, source=f"testsrc2=s={size}:r={rate}")
    apply(source, tmp_path / "out.mp4")
    (stream,) = probe(tmp_path / "out.mp4")["video"]
    assert (len(times(stream)), stream["avg_frame_rate"]) == (2, rate)


def test_a_motion_photo_gives_its_clip(apply, tmp_path):
    still = ["-f", "lavfi", "-i", "testsrc2=s=192x128:r=1:d=1", "-map", 0, "-map", 1, "-disposition:v", "default"]
    apply(make(tmp_path / "in.mp4", *still), tmp_path / "out.mp4")
    (stream,) = probe(tmp_path / "out.mp4")["video"]
    assert (stream["width"], len(times(stream))) == (96, 10)


def test_frames_keep_their_transparency(apply, tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (2, 8, 8, 4), np.uint8)
    (tmp_path / "in").mkdir()
    for number, frame in enumerate(pixels):
        Image.fromarray(frame).save(tmp_path / "in" / f"{number}.png")
    apply(tmp_path / "in", tmp_path / "out.mkv", "--frames")
    assert np.array_equal(raw(tmp_path / "out.mkv", pix_fmt="rgba"), pixels.ravel())
    assert "no transparency" in apply(tmp_path / "in", tmp_path / "out.mp4", "--frames").err


@pytest.mark.parametrize("frames", [1, 2, 3])
def test_the_shortest_clips_in_hevc(frames, apply, tmp_path):
    apply(make(tmp_path / "in.mp4", "-frames:v", frames), tmp_path / "out.mov", "--codec", "hevc")
    assert [25 * time for time in times(probe(tmp_path / "out.mov")["video"][0])] == list(range(frames))
