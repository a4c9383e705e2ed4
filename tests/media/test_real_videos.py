"""Real clips through `lutbench apply`, judged by ffmpeg. LUTBENCH_FULL_CLIPS=1 uses all of each clip."""

import os
from fractions import Fraction

import numpy as np
import pytest

from lutbench.media import open_frames
from tests.media.tools import ACCURATE, ffmpeg, probe, psnr, raw, times

FULL = bool(os.environ.get("LUTBENCH_FULL_CLIPS"))
CLIPS = {
    "daylight": "bigbuckbunny bikes blackswan camel car-shadow cows horsejump-high kite-surf",
    "dark": "dark2 dark4",
    "formats": "bt601_full_range bt709_full_range discard_first_keyframe h264_10bits hdr10-av1 hlg10-color-test "
    "nasa_13013 nasa_13013_rotated sample_android_slow_motion sample_sef_slow_motion test_non_zero_start "
    "testsrc2_odd_height_and_width_444",
}
NAMES = [f"{folder}/{name}" for folder, names in CLIPS.items() for name in names.split()]
NATIVE = ("--lut_kind", "native")
KEPT = "width height sample_aspect_ratio color_range color_space color_transfer color_primaries chroma_location"


def first_frames(source, count, folder):
    if FULL:
        return source
    part = folder / f"first-{count}.mp4"
    ffmpeg("-copyts", "-i", source, "-map", "0:v", "-map", "0:a?", "-c", "copy", "-frames:v", count, part)
    return part


def main_stream(found):
    return max(found["video"], key=lambda stream: (stream["disposition"]["default"], stream["width"]))


@pytest.mark.parametrize("name", NAMES)
def test_everything_but_the_colours_is_kept(name, shared, apply, tmp_path):
    source = shared / "videos" / f"{name}.mp4"
    if source.stat().st_size > 100_000:
        source = first_frames(source, 4, tmp_path)
    output = tmp_path / ("out.mov" if "444" in name else "out.mp4")
    apply(source, output, *NATIVE, "--preset", "ultrafast", lut=shared / "luts/film/fuji_160c.cube")

    before, after = probe(source), probe(output)
    old, (new,) = main_stream(before), after["video"]
    assert times(new) == times(old)
    assert {key: new.get(key) for key in KEPT.split() if key in old} == {k: old[k] for k in KEPT.split() if k in old}
    assert new["pix_fmt"] == old["pix_fmt"]
    assert new["codec_name"] == ("hevc" if "10" in old["pix_fmt"] else "h264")
    rotations = [[d["displaymatrix"] for d in s.get("side_data_list", []) if "rotation" in d] for s in (old, new)]
    assert rotations[0] == rotations[1]
    assert len(after["subtitle"]) == len(before["subtitle"])
    for was, now in zip(before["audio"], after["audio"], strict=True):
        assert [p["data_hash"] for p in now["packets"]] == [p["data_hash"] for p in was["packets"]]
        assert np.abs(np.subtract(times(now), times(was))).max() <= Fraction(new["time_base"])


def yuv_to_rgb_and_back(stream):
    hd = stream["width"] >= 1280 or stream["height"] > 576
    matrix = stream.get("color_space", "bt709" if hd else "smpte170m")
    scale = stream.get("color_range", "tv")
    pix_fmt = stream["pix_fmt"].replace("yuvj", "yuv")
    to_rgb = f"scale=in_color_matrix={matrix}:in_range={scale}:{ACCURATE},format=gbrp16le"
    return to_rgb, f"scale=out_color_matrix={matrix}:out_range={scale}:{ACCURATE}", pix_fmt


@pytest.mark.parametrize("name", NAMES)
def test_film_luts_match_ffmpeg(name, shared, apply, tmp_path, record_property):
    source = first_frames(shared / "videos" / f"{name}.mp4", 8 if "discard" in name else 1, tmp_path)
    stream = main_stream(probe(source))
    to_rgb, to_yuv, pix_fmt = yuv_to_rgb_and_back(stream)
    films = sorted((shared / "luts/film").glob("*.cube"))
    index = NAMES.index(name)
    lut, method = films[index % len(films)], ("trilinear", "tetrahedral")[index % 3 == 0]
    apply(source, tmp_path / "out.mkv", *NATIVE, "--codec", "ffv1", "--interpolation", method, lut=lut)

    graph = f"{to_rgb},lut3d=file='{lut}':interp={method},{to_yuv}"
    stored = {"pix_fmt": pix_fmt, "before": ["-noautorotate"]}
    expected = raw(source, "-map", f"0:{stream['index']}", "-vf", graph, **stored)
    score = psnr(raw(tmp_path / "out.mkv", **stored), expected, 1023 if "10" in pix_fmt else 255)
    record_property("psnr", score)
    assert score >= (30 if name.startswith("formats") else 45)


@pytest.mark.parametrize("name", ["daylight/camel", "dark/dark2", "formats/bt709_full_range", "formats/hdr10-av1"])
def test_an_identity_lut_shifts_nothing(name, shared, apply, tmp_path):
    source = first_frames(shared / "videos" / f"{name}.mp4", 1, tmp_path)
    apply(source, tmp_path / "out.mkv", *NATIVE, "--codec", "ffv1")
    pix_fmt = yuv_to_rgb_and_back(main_stream(probe(source)))[2]
    before, after = (
        raw(path, "-vf", "scale=flags=neighbor:in_range=pc:out_range=pc", pix_fmt=pix_fmt.replace("420", "444"))
        .astype(int)
        .reshape(len(open_frames(source)), 3, -1)
        for path in (source, tmp_path / "out.mkv")
    )
    rgb = np.stack(list(open_frames(source))).reshape(len(before), -1, 3)
    in_gamut = (rgb.min(axis=2) > 0) & (rgb.max(axis=2) < np.iinfo(rgb.dtype).max)
    assert np.abs((after - before).transpose(0, 2, 1)[in_gamut].mean(axis=0)).max() < 0.5
