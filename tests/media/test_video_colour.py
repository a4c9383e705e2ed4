"""What a LUT is given, what the output's values mean, and what comes before and after a transform."""

import numpy as np
import pytest

from lutbench import native
from lutbench.colour import hdr
from lutbench.lut import LUT, read_lut
from lutbench.media import Options, open_frames, read_rgb, render
from lutbench.media.transform import PlaneStream
from tests.media.tools import ACCURATE, HLG, SMOOTH, ffmpeg, make, probe, psnr, raw, shown, write_cube

LOSSLESS = ("--codec", "ffv1")
WIDE = "setparams=color_primaries=bt2020:color_trc=bt709:colorspace=bt2020nc"
REC709 = {"color_space": "bt709", "color_transfer": "bt709", "color_primaries": "bt709"}


def flat(path, colour, tags, *args):
    """Two frames of one colour, in the file's own values."""
    matrix = "bt2020" if "bt2020" in tags else "bt709"
    graph = f"color={colour}:s=64x48:d=0.08,format=rgb24,scale=out_color_matrix={matrix}:{ACCURATE}"
    return make(path, *(args or ("-c:v", "ffv1")), source=f"{graph},format=yuv420p10le,{tags}")


def colour_of(path):
    """Of the first pixel, in the file's own values, from 0 to 255."""
    return (raw(path, "-vf", f"scale={ACCURATE}", pix_fmt="rgb48le")[:3] / 256).tolist()


def tags_of(path):
    return {tag: probe(path)["video"][0].get(tag) for tag in REC709}


@pytest.fixture
def hlg(tmp_path):
    return flat(tmp_path / "hlg.mkv", "0xA08060", HLG)


@pytest.fixture
def mapped():
    return 255 * hdr.tone_map(np.array([0xA0, 0x80, 0x60]) / 255, hdr.HLG)


@pytest.mark.parametrize("tags", [HLG, WIDE])
def test_such_footage_needs_a_kind(tags, apply, tmp_path):
    message = apply(flat(tmp_path / "in.mkv", "gray", tags), tmp_path / "out.mp4", status=1).err
    assert len(message.splitlines()) == 1
    assert all(f"--lut_kind {kind}" in message for kind in ("look", "conversion", "native"))


@pytest.mark.parametrize("kind", ["look", "conversion", "native"])
def test_each_kind(kind, hlg, mapped, backend, apply, cycle, tmp_path):
    apply(hlg, tmp_path / "out.mkv", *LOSSLESS, "--lut_kind", kind, lut=cycle)
    expected = np.roll(mapped if kind == "look" else [0xA0, 0x80, 0x60], -1)
    assert colour_of(tmp_path / "out.mkv") == pytest.approx(expected, abs=1.5)
    assert tags_of(tmp_path / "out.mkv") == (tags_of(hlg) if kind == "native" else REC709)
    apply(hlg, tmp_path / "out.png", "--preview", 0, "--lut_kind", kind, lut=cycle)
    on_screen = 255 * hdr.tone_map(expected / 255, hdr.HLG) if kind == "native" else expected
    assert read_rgb(tmp_path / "out.png")[0, 0] / 257 == pytest.approx(on_screen, abs=2)


def test_a_look_on_wide_gamut_footage(apply, tmp_path):
    source = flat(tmp_path / "in.mkv", "0xA08060", WIDE)
    apply(source, tmp_path / "out.mkv", *LOSSLESS, "--lut_kind", "look")
    bt2087 = [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
    expected = (bt2087 @ np.array([0xA0, 0x80, 0x60]) ** 2.4) ** (1 / 2.4)
    assert colour_of(tmp_path / "out.mkv") == pytest.approx(expected, abs=1.5)


def test_a_cube_that_says_what_it_is(hlg, mapped, apply, tmp_path):
    LUT.identity().as_kind("look").write(tmp_path / "look.cube")
    apply(hlg, tmp_path / "out.mkv", *LOSSLESS, lut=tmp_path / "look.cube")
    assert colour_of(tmp_path / "out.mkv") == pytest.approx(mapped, abs=1.5)


def test_no_strength_of_a_conversion_is_the_footage_as_shown(hlg, mapped, apply, cycle, tmp_path):
    apply(hlg, tmp_path / "out.mkv", *LOSSLESS, "--lut_kind", "conversion", "--strength", 0, lut=cycle)
    assert colour_of(tmp_path / "out.mkv") == pytest.approx(mapped, abs=1.5)


def copy_planes(frames, blank):
    for frame in frames:
        assert frame.yuv[1].shape == (24, 32)
        result = blank()
        for plane, out in zip(frame.yuv, result.yuv, strict=True):
            out[:] = plane
        yield result


def never(*_):
    pytest.fail("the wrong way was taken")


TRANSFORMS = {
    "lut": LUT.identity(),
    "shots": [(0, LUT.identity()), (1, LUT.identity())],
    "stream": iter,
    "planes": PlaneStream(never if native.available() else iter, copy_planes),
}


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_luts_before_and_after_any_transform(transform, hlg, cycle, tmp_path):
    halve_red = read_lut(write_cube(tmp_path / "half.cube", lambda r, g, b: (r / 2, g, b)))

    def plan(clip):
        for seen in (clip.frames.read(1, 1)[0] / 257, next(clip.thumbnails(8)).rgb):
            assert seen[0, 0] == pytest.approx([0x80, 0x60, 0xA0], abs=1.5)
        return TRANSFORMS[transform]

    render(hlg, tmp_path / "out.mkv", plan, Options(codec="ffv1"), sdr=True, before=read_lut(cycle), after=halve_red)
    assert colour_of(tmp_path / "out.mkv") == pytest.approx([0x40, 0x60, 0xA0], abs=1.5)
    assert tags_of(tmp_path / "out.mkv") == REC709


@pytest.mark.parametrize("transform", TRANSFORMS)
@pytest.mark.parametrize("turn", [0, 90])
def test_split_shows_the_left_half_as_it_was(transform, turn, hlg, mapped, cycle, tmp_path):
    ffmpeg("-display_rotation", turn, "-i", hlg, "-c", "copy", tmp_path / "in.mkv")
    options, output = Options(codec="ffv1", split=True), tmp_path / "out.mkv"
    render(tmp_path / "in.mkv", output, lambda _: TRANSFORMS[transform], options, sdr=True, after=read_lut(cycle))
    frames = shown(output).reshape(2, *((64, 48) if turn else (48, 64)), 3)
    middle = frames.shape[2] // 2
    assert np.abs(frames[:, :, : middle - 4] - mapped).max() < 3
    assert np.abs(frames[:, :, middle + 4 :] - np.roll(mapped, -1)).max() < 3


def test_split_through_the_command(apply, cycle, tmp_path):
    source = make(tmp_path / "in.mkv", "-c:v", "ffv1", "-pix_fmt", "yuv444p", source=SMOOTH)
    expected = shown(source).reshape(5, 64, 96, 3).copy()
    expected[:, :, 48:] = expected[:, :, 48:, [1, 2, 0]]
    apply(source, tmp_path / "out.mkv", "--split", *LOSSLESS, lut=cycle)
    assert psnr(shown(tmp_path / "out.mkv"), expected.ravel()) > 44
    apply(source, tmp_path / "out.png", "--split", "--preview", 0, lut=cycle)
    assert psnr(read_rgb(tmp_path / "out.png"), expected[0].ravel()) > 44


def joined(folder, *parts):
    (folder / "joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    return folder / "joined.ts"


def test_a_matrix_and_range_that_change(backend, apply, tmp_path):
    parts = [
        make(
            tmp_path / f"{matrix}.ts",
            *("-vf", f"format=rgb24,scale=out_color_matrix={matrix}:out_range={scale}:{ACCURATE},format=yuv420p"),
            *("-c:v", "libx264"),
            source="color=0x2EAE3F:s=64x48:d=0.4",
        )
        for matrix, scale in (("smpte170m", "tv"), ("bt709", "tv"), ("bt2020", "pc"))
    ]
    apply(joined(tmp_path, *parts), tmp_path / "out.mkv", *LOSSLESS)
    for frames in (shown(tmp_path / "out.mkv"), np.stack(list(open_frames(tmp_path / "joined.ts")))):
        assert np.abs(frames.reshape(30, -1, 3).astype(int) - [46, 174, 63]).max() <= 3


@pytest.mark.parametrize("order", [1, -1])
def test_hdr_that_comes_and_goes(order, mapped, apply, tmp_path):
    sdr = "setparams=color_primaries=bt709:color_trc=bt709:colorspace=bt709"
    h264 = ("-vf", "tpad=stop=8:stop_mode=clone", "-c:v", "libx264")
    parts = [flat(tmp_path / "a.ts", "0xA08060", HLG, *h264), flat(tmp_path / "b.ts", "0xF0C040", sdr, *h264)]
    apply(joined(tmp_path, *parts[::order]), tmp_path / "out.mkv", *LOSSLESS, "--lut_kind", "look")
    colours = shown(tmp_path / "out.mkv").reshape(20, -1, 3)[[0, -1], 0][::order]
    assert np.abs(colours - [mapped, [0xF0, 0xC0, 0x40]]).max() <= 4


@pytest.mark.parametrize(("height", "chroma"), [(96, "420"), (98, "420"), (98, "422")])
@pytest.mark.parametrize("way", ["lut", "stream"])
def test_each_field_keeps_its_own_chroma(height, chroma, way, cycle, tmp_path):
    """One field is red and the other blue, as when something moves."""
    planes = "geq='if(mod(Y,2),80,110)':'if(mod(Y,2),190,100)':'if(mod(Y,2),110,190)':interpolation=nearest"
    graph = f"nullsrc=s=64x{height}:d=0.04,format=yuv{chroma}p,{planes},setfield=tff"
    source, lut = make(tmp_path / "in.mkv", "-c:v", "ffv1", source=graph), read_lut(cycle)
    transform = lut if way == "lut" else PlaneStream(lambda frames: map(lut.apply, frames), never)
    render(source, tmp_path / "out.mkv", lambda _: transform, Options(codec="ffv1", chroma="420"))
    blue = raw(tmp_path / "out.mkv", pix_fmt="yuv420p")[64 * height :][: 16 * height].reshape(-1, 32)
    assert np.ptp(blue[0::2]) == np.ptp(blue[1::2]) == 0
    for field in ("top", "bottom"):
        before, after = (
            raw(path, "-vf", f"field={field},scale=interl=0:{ACCURATE}").reshape(-1, 3).astype(int)
            for path in (source, tmp_path / "out.mkv")
        )
        assert np.abs(after[:-512] - before[:-512, [1, 2, 0]]).max() <= 3
