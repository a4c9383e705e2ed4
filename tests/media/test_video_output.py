"""Synthetic clips, each odd in one way, through `lutbench apply`."""

import json

import numpy as np
import pytest
from PIL import Image

from lutbench.media import read_rgb, write_rgb
from tests.media.tools import HLG, SMOOTH, ffmpeg, make, probe, psnr, raw, shown, times, write_cube


@pytest.mark.parametrize(
    ("name", "args", "video", "audio"),
    [
        ("out.MOV", [], "h264", "aac"),
        ("out.mkv", [], "h264", "aac"),
        ("out.webm", [], "vp9", "opus"),
        ("out.mp4", ["--codec", "libx265"], "hevc", "aac"),
        ("out.mov", ["--codec", "ProRes"], "prores", "aac"),
        ("out.mkv", ["--codec", "ffv1"], "ffv1", "aac"),
    ],
)
def test_containers_and_codecs(name, args, video, audio, clip, apply, tmp_path):
    outcome = apply(clip, tmp_path / name, *args)
    found = probe(tmp_path / name)
    assert [stream["codec_name"] for stream in found["streams"]] == [video, audio]
    assert [float(time) for time in times(found["video"][0])] == pytest.approx(np.arange(10) / 25)
    assert float(found["format"]["duration"]) == pytest.approx(0.4, abs=0.03)
    assert psnr(shown(tmp_path / name), shown(clip)) > 29
    assert "frames/s" in outcome.err


@pytest.mark.parametrize(
    ("matrix", "scale", "pix_fmt"),
    [("bt709", "tv", "yuv420p"), ("smpte170m", "pc", "yuv422p"), ("bt2020nc", "tv", "yuv420p10le")],
)
def test_channels_and_levels(matrix, scale, pix_fmt, backend, apply, cycle, tmp_path):
    tags = f"scale=out_color_matrix={matrix}:out_range={scale},format={pix_fmt}"
    source = make(tmp_path / "in.mkv", "-vf", tags, "-c:v", "ffv1", source=SMOOTH)
    apply(source, tmp_path / "cycled.mkv", "--codec", "ffv1", lut=cycle)
    assert psnr(shown(tmp_path / "cycled.mkv"), shown(source).reshape(-1, 3)[:, [1, 2, 0]]) > 44
    apply(source, tmp_path / "same.mkv", "--codec", "ffv1")
    shift = raw(tmp_path / "same.mkv", pix_fmt=pix_fmt).astype(int) - raw(source, pix_fmt=pix_fmt)
    assert abs(shift.mean()) < 0.1
    assert np.abs(shift).max() <= 2


@pytest.mark.parametrize(("size", "matrix"), [("1280x64", "bt709"), ("640x64", "smpte170m")])
def test_untagged_video_gets_the_players_matrix(size, matrix, apply, cycle, tmp_path):
    graph = f"format=rgb24,scale=out_color_matrix={matrix},format=yuv444p,setparams=colorspace=unknown"
    source = make(tmp_path / "in.mp4", "-vf", graph, "-crf", 0, source=f"color=0xC83C1E:s={size}:d=0.04")
    assert "color_space" not in probe(source)["video"][0]
    apply(source, tmp_path / "out.mp4", "--crf", 0, lut=cycle)
    assert probe(tmp_path / "out.mp4")["video"][0]["color_space"] == matrix
    assert shown(tmp_path / "out.mp4")[:3].tolist() == pytest.approx([0x3C, 0x1E, 0xC8], abs=3)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".webm"])
def test_variable_rate_and_late_start(suffix, apply, tmp_path):
    uneven = ["-vf", "settb=1/1000,setpts=1500+N*N*7+N*20", "-fps_mode", "passthrough", "-enc_time_base", "1/1000"]
    source = make(tmp_path / "in.mkv", *uneven)
    apply(source, tmp_path / f"out{suffix}")
    stamps = [1000 * time for time in times(probe(tmp_path / f"out{suffix}")["video"][0])]
    assert stamps == [1500 + n * n * 7 + n * 20 for n in range(10)]


@pytest.mark.parametrize(
    ("turn", "suffix"), [("90", ".mp4"), ("270 -display_hflip", ".mkv"), ("0 -display_hflip", ".mov")]
)
def test_rotation_and_mirroring_apply_once(turn, suffix, clip, backend, apply, tmp_path):
    ffmpeg("-display_rotation", *turn.split(), "-i", clip, "-c", "copy", tmp_path / "in.mp4")
    apply(tmp_path / "in.mp4", tmp_path / f"out{suffix}")
    assert psnr(shown(tmp_path / f"out{suffix}"), shown(tmp_path / "in.mp4")) > 26


@pytest.mark.parametrize(
    ("name", "codec"), [("o.mp4", "h264"), ("o.mkv", "h264"), ("o.mkv", "ffv1"), ("o.mov", "prores"), ("o.webm", "vp9")]
)
def test_pixel_aspect(name, codec, apply, tmp_path):
    apply(make(tmp_path / "in.mp4", "-vf", "setsar=4/3"), tmp_path / name, "--codec", codec)
    (stream,) = probe(tmp_path / name)["video"]
    assert stream["display_aspect_ratio"] == "2:1"


@pytest.mark.parametrize(
    ("name", "args"),
    [
        ("in.avi", "-c:v mjpeg"),
        ("in.avi", "-c:v libx264 -pix_fmt yuv420p"),
        ("in.avi", "-c:v rawvideo -pix_fmt yuv411p"),
        ("in.mts", "-c:v libx264 -pix_fmt yuv420p"),
        ("in.mov", "-c:v qtrle -pix_fmt rgb24"),
        ("in.mkv", "-c:v ffv1 -pix_fmt gray"),
        ("in.mkv", "-c:v ffv1 -pix_fmt gbrp16le"),
        ("in.mxf", "-c:v mpeg2video -pix_fmt yuv422p"),
        ("in.gif", ""),
    ],
)
def test_other_sources(name, args, apply, tmp_path):
    source = make(tmp_path / name, *args.split(), source=SMOOTH)
    for output, options, floor in (("out.mkv", ["--codec", "ffv1"], 40), ("out.mp4", [], 20 if "gif" in name else 36)):
        apply(source, tmp_path / output, *options)
        assert psnr(shown(tmp_path / output), shown(source)) > floor
    assert set(np.diff(times(probe(tmp_path / "out.mp4")["video"][0])) * 25) == {1}


@pytest.mark.parametrize("order", ["tff", "bff"])
def test_interlacing_is_kept(order, apply, tmp_path):
    source = make(tmp_path / "in.ts", "-vf", f"setfield={order}", "-flags", "+ildct+ilme", "-c:v", "libx264")
    apply(source, tmp_path / "out.mp4")
    flags = ffmpeg(
        "-show_entries",
        "frame=interlaced_frame,top_field_first",
        "-of",
        "json",
        tmp_path / "out.mp4",
        program="ffprobe",
    )
    frame = json.loads(flags)["frames"][-1]
    assert (frame["interlaced_frame"], frame["top_field_first"]) == (1, order == "tff")


@pytest.mark.parametrize("suffix", [".mov", ".mkv"])
def test_alpha_is_kept(suffix, apply, cycle, tmp_path):
    graph = "format=rgba,geq=r='r(X,Y)':g='g(X,Y)':b='b(X,Y)':a='X*255/95'"
    source = make(tmp_path / "in.mov", "-vf", graph, "-c:v", "png", source=SMOOTH)
    apply(source, tmp_path / f"out{suffix}", lut=cycle)
    before, after = (raw(path, pix_fmt="rgba").reshape(-1, 4) for path in (source, tmp_path / f"out{suffix}"))
    assert psnr(after, before[:, [1, 2, 0, 3]]) > 42


@pytest.mark.parametrize(
    ("suffix", "sound", "text"),
    [
        (".mp4", ["aac", "flac"], "mov_text"),
        (".mov", ["pcm_s16le", "aac"], "mov_text"),
        (".webm", ["opus", "opus"], "webvtt"),
        (".mkv", ["pcm_s16le", "flac"], "subrip"),
    ],
)
def test_tracks_are_copied_or_converted(suffix, sound, text, apply, tmp_path):
    (tmp_path / "cues.srt").write_text("1\n00:00:00,100 --> 00:00:00,300\nGrüße, world\n", encoding="utf-8")
    source = make(
        tmp_path / "in.mkv",
        *["-i", tmp_path / "cues.srt", "-map", 0, "-map", 1, "-map", 1, "-map", 2, "-c:s", "srt"],
        *["-c:a:0", "pcm_s16le", "-c:a:1", "flac", "-ac:a:1", 6, "-metadata:s:a:1", "language=deu"],
        *["-metadata", "title=Ferien"],
        audio=True,
    )
    output = tmp_path / f"out{suffix}"
    apply(source, output)
    found = probe(output)
    assert [stream["codec_name"] for stream in found["streams"][1:]] == [*sound, text]
    assert [stream["channels"] for stream in found["audio"]] == [1, 6]
    assert found["format"]["tags"]["title"] == "Ferien"
    assert suffix == ".mov" or found["audio"][1]["tags"]["language"] == "deu"
    assert "00:00:00,100 --> 00:00:00,300\nGrüße, world" in ffmpeg("-copyts", "-i", output, "-f", "srt", "-").decode()
    before, after = (
        np.frombuffer(ffmpeg("-i", p, "-map", "0:a:0", "-f", "f32le", "-"), "f4") for p in (source, output)
    )
    assert len(after) >= len(before)
    assert np.corrcoef(before, after[: len(before)])[0, 1] > 0.98


def test_timecode_and_chapters(apply, tmp_path):
    (tmp_path / "meta").write_text(";FFMETADATA1\n[CHAPTER]\nTIMEBASE=1/1000\nSTART=0\nEND=400\ntitle=One\n")
    source = make(tmp_path / "in.mov", "-i", tmp_path / "meta", "-timecode", "01:02:03:04")
    apply(source, tmp_path / "out.mov", "--codec", "prores")
    found = probe(tmp_path / "out.mov")
    assert [s["tags"]["timecode"] for s in found["streams"] if s["codec_tag_string"] == "tmcd"] == ["01:02:03:04"]
    assert [chapter["tags"]["title"] for chapter in found["chapters"]] == ["One"]


def test_says_which_video_stream_was_graded(apply, tmp_path):
    source = make(
        tmp_path / "in.mkv",
        "-map",
        0,
        "-map",
        0,
        "-s:v:1",
        "128x96",
        "-disposition:v:0",
        0,
        "-disposition:v:1",
        "default",
    )
    assert "stream 1 (128x96)" in apply(source, tmp_path / "out.mp4").err


def test_hdr10_metadata_is_kept(apply, tmp_path):
    display = "master-display=G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50):max-cll=900,300"
    tags = HLG.replace("arib-std-b67", "smpte2084")
    source = make(
        tmp_path / "in.mp4", "-vf", tags, "-c:v", "libx265", "-pix_fmt", "yuv420p10le", "-x265-params", display
    )
    apply(source, tmp_path / "out.mp4", "--lut_kind", "native")
    before, after = (
        [
            data
            for data in json.loads(ffmpeg("-show_frames", "-of", "json", path, program="ffprobe"))["frames"][0][
                "side_data_list"
            ]
            if len(data) > 1
        ]
        for path in (source, tmp_path / "out.mp4")
    )
    assert len(before) == 2
    assert after == before


@pytest.mark.parametrize("bits", [8, 10])
def test_ten_bit_output_keeps_a_ramp_smooth(bits, backend, apply, tmp_path):
    step = 2 ** (bits - 8)
    ramp = f"nullsrc=s={220 * step}x16:d=0.04,format=yuv420p{'10le' * (bits == 10)}"
    ramp += f",geq={16 * step}+X:{128 * step}:{128 * step}"
    source = make(tmp_path / "in.mkv", "-c:v", "ffv1", source=ramp)
    flatter = write_cube(tmp_path / "flat.cube", lambda *rgb: [0.2 + 0.6 * value for value in rgb])
    apply(source, tmp_path / "out.mkv", "--codec", "ffv1", "--bit_depth", 10, lut=flatter)
    row = raw(tmp_path / "out.mkv", pix_fmt="yuv420p10le")[: 219 * step]
    assert np.abs(row - (64 + 876 * (0.2 + 0.6 * np.arange(len(row)) / (219 * step)))).max() < 0.6


def test_preview_is_the_frame_on_screen(clip, apply, cycle, tmp_path):
    apply(clip, tmp_path / "at.png", "--preview", "0:00.21", lut=cycle)
    frames = shown(clip).reshape(10, 64, 96, 3)[..., [1, 2, 0]]
    assert np.argmax([psnr(read_rgb(tmp_path / "at.png"), frame) for frame in frames]) == 5
    assert "past the end" in apply(clip, tmp_path / "late.png", "--preview", 0.41, status=1).err


def test_preview_has_square_pixels_and_is_sdr(apply, tmp_path):
    source = make(tmp_path / "in.mkv", "-vf", f"format=yuv420p10le,geq=721:512:512,setsar=4/3,{HLG}", "-c:v", "ffv1")
    apply(source, tmp_path / "at.jpg", "--preview", 0, "--lut_kind", "native")
    picture = Image.open(tmp_path / "at.jpg")
    assert picture.size == (128, 64)
    assert 205 < picture.getpixel((5, 5))[0] < 225  # HLG's diffuse white, 75%, would show as 191 unmapped


def test_folder_of_frames_to_video(clip, apply, tmp_path):
    frames = shown(clip).reshape(10, 64, 96, 3)
    for number, frame in enumerate(frames, 5):
        write_rgb(tmp_path / "frames" / f"{number}.png", frame)
    apply(tmp_path / "frames", tmp_path / "out.mkv", "--frames", "--codec", "ffv1")
    assert np.array_equal(raw(tmp_path / "out.mkv"), frames.ravel())
    apply(tmp_path / "frames", tmp_path / "out.mp4", "--frames", "--fps", 29.97)
    (stream,) = probe(tmp_path / "out.mp4")["video"]
    assert (stream["r_frame_rate"], stream["pix_fmt"], stream["color_space"]) == ("30000/1001", "yuv420p", "bt709")
    assert psnr(shown(tmp_path / "out.mp4"), frames) > 26


@pytest.mark.parametrize("size", ["96x64", "95x65"])
def test_webm_keeps_ten_bits(size, apply, tmp_path):
    source = make(tmp_path / "in.mkv", "-s", size, "-pix_fmt", "yuv420p10le", "-c:v", "ffv1", source=SMOOTH)
    assert "Svt" not in apply(source, tmp_path / "out.webm").err
    (stream,) = probe(tmp_path / "out.webm")["video"]
    assert (stream["codec_name"], stream["pix_fmt"]) == ("av1", "yuv420p10le")
    assert psnr(shown(tmp_path / "out.webm"), shown(source)) > 38


def test_joined_recordings_play_one_after_the_other(apply, tmp_path):
    long_sound = ["-f", "lavfi", "-i", "sine=r=48000:d=2"]
    part = make(tmp_path / "part.ts", *long_sound, "-c:v", "libx264", "-c:a", "aac", source="testsrc2=s=64x48:d=2")
    (tmp_path / "joined.ts").write_bytes(part.read_bytes() * 2)
    apply(tmp_path / "joined.ts", tmp_path / "out.mp4")
    found = probe(tmp_path / "out.mp4")
    picture, sound = (np.array(times(found[kind][0]), float) for kind in ("video", "audio"))
    assert np.diff(picture) == pytest.approx([0.04] * 99, abs=0.035)
    assert sound[len(sound) // 2 + 20] - picture[50] == pytest.approx(sound[20] - picture[0], abs=1e-3)


def test_a_capture_that_starts_between_keyframes(apply, tmp_path):
    whole = make(tmp_path / "whole.ts", "-c:v", "libx264", "-g", 25, source="testsrc2=s=96x64:d=3").read_bytes()
    (tmp_path / "late.ts").write_bytes(whole[len(whole) // 188 // 6 * 188 :])
    apply(tmp_path / "late.ts", tmp_path / "out.mp4")
    assert len(times(probe(tmp_path / "out.mp4")["video"][0])) == 50


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".webm"])
def test_sound_stays_in_step_in_a_trimmed_clip(suffix, apply, tmp_path):
    beep_at_two = ["-f", "lavfi", "-i", r"aevalsrc=gte(t\,2)*sin(2000*t):d=3:s=48000"]
    whole = make(tmp_path / "whole.mp4", *beep_at_two, "-g", 25, source="testsrc2=s=64x48:d=3")
    ffmpeg("-ss", 1.32, "-i", whole, "-c", "copy", tmp_path / "trimmed.mp4")
    output = tmp_path / f"out{suffix}"
    apply(tmp_path / "trimmed.mp4", output)
    on_the_clock = "aresample=async=1:first_pts=0:min_hard_comp=0.001"
    sound = np.frombuffer(ffmpeg("-copyts", "-i", output, "-af", on_the_clock, "-f", "f32le", "-"), "f4")
    assert times(probe(output)["video"][0])[0] == 0
    assert np.argmax(sound > 0.3) / 48000 == pytest.approx(0.68, abs=0.002)
