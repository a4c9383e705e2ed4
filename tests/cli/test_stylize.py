import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import lutbench
from lutbench.colour.codes import to_dtype
from lutbench.errors import LutbenchError
from lutbench.lut import read_lut
from lutbench.media import Options, open_frames, read_rgb, write_rgb
from tests.inference.looks import graded, needs_vgg, pan, photo
from tests.media.tools import cycle_cube, ffmpeg, psnr, raw

CAT, CUP = photo("chelsea", 48, 32), photo("coffee", 48, 32)
MKL = ("--style", "style.png", "--method", "mkl")
LOOK = ("--style", "style.png", "--mode", "look")


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_rgb("in.png", CAT)
    write_rgb("style.png", CUP)


@pytest.fixture
def frames(tmp_path):
    """Two shots of four frames, in the folder `clip`."""
    pictures = pan(photo("astronaut", 120), 4) + pan(photo("rocket", 120), 4)
    write_all(tmp_path / "clip", pictures)
    return pictures


def write_all(folder, pictures):
    folder.mkdir()
    for index, picture in enumerate(pictures):
        write_rgb(folder / f"{index}.png", picture)


def test_the_default_is_visible_repeatable_light_on_imports_and_reproduced_by_ffmpeg():
    code = (
        "import sys; from lutbench.cli import main; assert main(sys.argv[1:]) == 0;"
        "assert not {'lightning', 'timm', 'kornia', 'torchmetrics', 'torch._dynamo'} & set(sys.modules)"
    )
    arguments = ["stylize", "in.png", "out.png", "--style", "style.png", "--save_lut", "a.cube"]
    subprocess.run([sys.executable, "-c", code, *arguments], check=True)
    assert psnr(read_rgb("out.png"), CAT) < 30
    written = lutbench.stylize("in.png", "again.png", "style.png", save_lut="b.cube")
    assert [path.name for path in written] == ["again.png", "b.cube"]
    lutbench.stylize("in.png", "again.png", "style.png", save_lut="c.cube", options=Options(overwrite=True))
    assert (read_lut("b.cube").to_table() == read_lut("c.cube").to_table()).all()
    assert psnr(raw("in.png", "-vf", "lut3d=a.cube"), read_rgb("out.png")) > 45


def test_strength_blends(cli):
    cli("stylize", "in.png", "full.png", *MKL)
    cli("stylize", "in.png", "half.png", *MKL, "--strength", "50%")
    assert np.abs(read_rgb("half.png") - (read_rgb("full.png") / 2 + CAT / 2)).max() <= 1


def test_an_input_lut_comes_first_and_is_in_the_saved_cube(cli, tmp_path):
    write_rgb("converted.png", np.roll(CAT, -1, 2))
    cli("stylize", "converted.png", "expected.png", *MKL, "--strength", 0.7)
    options = ["--input_lut", cycle_cube(tmp_path), "--save_lut", "look.cube", "--lut_size", 17, "--strength", 0.7]
    cli("stylize", "in.png", "out.png", *MKL, *options)
    assert psnr(read_rgb("out.png"), read_rgb("expected.png")) > 50
    assert read_lut("look.cube").size == 17 and psnr(read_lut("look.cube").apply(CAT), read_rgb("out.png")) > 40


def test_each_shot_gets_a_cube_and_its_times(cli, frames, tmp_path):
    ffmpeg("-framerate", 10, "-i", "clip/%d.png", "-c:v", "libx264rgb", "-crf", 0, "in.mkv")
    cli("stylize", "in.mkv", "out.mkv", *MKL, "--per_shot", "--save_lut", "look.cube", "--codec", "ffv1")
    shots = json.loads((tmp_path / "look.json").read_text())["shots"]
    assert [list(shot.values()) for shot in shots] == [
        ["look-001.cube", 0, 3, 0, 0.4],
        ["look-002.cube", 4, 7, 0.4, 0.8],
    ]
    for index, result in enumerate(open_frames("out.mkv")):
        assert psnr(read_lut(shots[index // 4]["lut"]).apply(frames[index]), result) > 45
    first, second = (read_lut(shot["lut"]).apply(frames[0]) for shot in shots)
    assert 20 < psnr(first, second) < 50
    cli("stylize", "in.mkv", "shown.png", *MKL, "--per_shot", "--preview", 0.4)
    assert psnr(read_rgb("shown.png"), open_frames("out.mkv").read(4, 1)) > 45


@pytest.mark.parametrize("keyframe", ["0:00.5", "clip/5.png"])
def test_a_keyframe_is_a_time_or_an_image(cli, frames, keyframe):
    cli("stylize", "clip/5.png", "alone.png", *MKL)
    cli("stylize", "clip", "out", "--frames", "--fps", 10, *MKL, "--keyframe", keyframe)
    assert (read_rgb("out/5.png") == read_rgb("alone.png")).all()


def test_each_file_of_a_folder_gets_its_own_lut(cli, tmp_path):
    write_all(tmp_path / "photos", [CAT, CAT // 3])
    cli("stylize", "photos", "out", *MKL, "--save_lut", "looks/look.cube")
    for index, picture in enumerate([CAT, CAT // 3]):
        assert psnr(read_lut(f"looks/look-{index}.cube").apply(picture), read_rgb(f"out/{index}.png")) > 55


def test_files_of_one_name_keep_their_own_luts_across_a_resumed_run(cli, tmp_path):
    arguments = "card", "out", *MKL, "--recursive", "--resume", "--save_lut", "looks/look.cube"
    for name in ("1/a.png", "2/a.png", "3/a.png", "3/a.tif"):
        write_rgb(f"card/{name}", CAT)
        cli("stylize", *arguments)
    names = {path.name for path in (tmp_path / "looks").iterdir()}
    assert names == {"look-1-a.cube", "look-2-a.cube", "look-3-a.cube", "look-3-a.tif.cube"}


@pytest.mark.parametrize("kind", ["grey", "one bit", "alpha", "large"])
def test_a_mask_limits_the_look_and_what_it_is_fitted_to(cli, kind):
    write_rgb("both.png", np.concatenate([CAT, 0 * CAT + (0, 0, 255)], 1).astype(np.uint8))
    mask = Image.fromarray(np.repeat([[255, 0]], 48, 1).repeat(32, 0).astype(np.uint8))
    forms = {"grey": mask, "one bit": mask.convert("1"), "large": mask.resize((288, 96), Image.Resampling.NEAREST)}
    forms["alpha"] = Image.merge("LA", [Image.new("L", mask.size), mask])
    forms[kind].save("mask.png")
    cli("stylize", "both.png", "out.png", *MKL, "--mask", "mask.png")
    cli("stylize", "in.png", "alone.png", *MKL)
    assert (read_rgb("out.png")[:, 48:] == (0, 0, 255)).all()
    assert psnr(read_rgb("out.png")[:, :48], read_rgb("alone.png")) > 33


def test_a_matte_moves_with_the_clip(cli, frames, tmp_path):
    mattes = np.zeros((8, 64, 96, 3), np.uint8)
    for index, matte in enumerate(mattes):
        matte[:, : 12 * index] = 255
    write_all(tmp_path / "matte", mattes)
    ffmpeg("-i", "matte/%d.png", "-c:v", "libx264rgb", "-crf", 0, "matte.mkv")
    cli("stylize", "clip", "out", "--frames", *MKL, "--mask", "matte.mkv", "--per_shot")
    for index, frame in enumerate(frames):
        changed = (read_rgb(f"out/{index}.png") != frame).any((0, 2))
        assert (changed == mattes[index, 0, :, 0].astype(bool)).all()
    cli("stylize", "clip", "shown.png", "--frames", *MKL, "--mask", "matte.mkv", "--per_shot", "--preview", 0.2)
    assert (read_rgb("shown.png") == read_rgb("out/5.png")).all()
    write_all(tmp_path / "short", mattes[:3])
    assert "has 3 frames" in cli("stylize", "clip", "x", "--frames", *MKL, "--mask", "short", status=1).err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--style missing.png", "missing.png"),
        ("--save_lut look.txt", "LUT type to write"),
        ("--save_lut style.png --overwrite", "inputs are never replaced"),
        ("--save_lut out.png", "both the output and the LUT"),
        ("--save_lut look.cube --lut_size 1", "from 2 to 256"),
        ("--keyframe 3", "is a photo"),
        ("--keyframe 3 --per_shot", "leave out --keyframe"),
        ("--mask black.png", "black all over"),
        ("--mask tall.png", "another shape"),
        ("--steps 3", "--steps is for the method nlut"),
        ("--mode look", "--mode is for the method nlut"),
        ("--style empty", "holds no images"),
    ],
)
def test_bad_input_gets_one_error_and_writes_nothing(cli, tmp_path, arguments, message):
    write_rgb("black.png", 0 * CAT)
    write_rgb("tall.png", photo("chelsea", 32, 64))
    (tmp_path / "empty").mkdir()
    before = set(tmp_path.iterdir())
    assert message in cli("stylize", "in.png", "out.png", *MKL, *arguments.split(), status=1).err
    assert set(tmp_path.iterdir()) == before


def test_only_the_compact_model_needs_a_download(cli, monkeypatch):
    def offline(*_, **__):
        raise ConnectionError("no network")

    monkeypatch.delenv("LUTBENCH_ASSETS", raising=False)
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    told = cli("stylize", "in.png", "out.png", "--style", "style.png", "--config", "nlut/pure", status=1).err
    assert all(words in told for words in ("553 MB", "LUTBENCH_ASSETS", "--method mkl"))
    cli("stylize", "in.png", "out.png", "--style", "style.png", "--steps", 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("out.png --mode look --steps 3", "--mode look does without"),
        ("out.png --ckpt_path style.png", "not a lutbench checkpoint"),
        ("out.cube --save_lut other.cube", "leave out --save_lut"),
        ("out.png --method mlk", "Did you mean 'mkl'"),
        ("out.cube --crf 20", "--crf is for rendering"),
        ("out.cube --resume", "--resume is for rendering"),
    ],
)
def test_options_that_cannot_be_used_are_refused(cli, arguments, message):
    assert message in cli("stylize", "in.png", *arguments.split(), "--style", "style.png", status=1).err


def test_one_line_says_what_was_chosen(cli):
    [line] = cli("stylize", "in.png", "out.png", "--style", "style.png", "--steps", 1).err.splitlines()
    assert "mode look, with" in line and "palette" in line
    assert "too little" in cli("stylize", "in.png", "matched.png", "--style", "style.png", "--mode", "match").err
    cli("stylize", "in.png", "look.png", *LOOK)
    assert (read_rgb("matched.png") == read_rgb("look.png")).all()


@needs_vgg
def test_a_config_that_names_weights_brings_them(cli):
    cli("stylize", "in.png", "a.cube", "--style", "style.png", "--config", "nlut/pure", "--steps", 0)
    cli("stylize", "in.png", "b.cube", *LOOK, "--ckpt_path", "nlut/compact")
    np.testing.assert_allclose(read_lut("a.cube").to_table(), read_lut("b.cube").to_table(), atol=1e-4)


def test_a_cube_as_the_output_is_all_that_is_written(cli, frames, tmp_path):
    ffmpeg("-framerate", 10, "-i", "clip/%d.png", "-c:v", "libx264rgb", "-crf", 0, "in.mkv")
    before = set(tmp_path.iterdir())
    cli("stylize", "in.mkv", "only.cube", *MKL, "--start", 0.4)
    assert set(tmp_path.iterdir()) - before == {tmp_path / "only.cube"}
    cli("stylize", "in.mkv", "out.mkv", *MKL, "--start", 0.4, "--save_lut", "both.cube")
    assert (read_lut("only.cube").to_table() == read_lut("both.cube").to_table()).all()
    assert read_lut("only.cube").kind == "look"
    assert np.abs(read_lut("only.cube").apply(frames[5]).mean((0, 1)) - CUP.mean((0, 1))).max() < 12
    assert "exists" in cli("stylize", "in.png", "only.cube", *MKL, status=1).err


def test_several_styles_a_folder_and_a_video_all_count(cli, tmp_path):
    styles = [graded(CUP, (1, 0.9, 0.7)), graded(photo("astronaut", 48, 32), fade=0.2)]
    write_all(tmp_path / "styles", styles)
    ffmpeg("-i", "styles/%d.png", "-c:v", "libx264rgb", "-crf", 0, "styles.mkv")

    def table(*names):
        cli("stylize", "in.png", "out.cube", "--overwrite", "--mode", "look", *(f"--style={name}" for name in names))
        return read_lut("out.cube").to_table()

    first, second, both = table("styles/0.png"), table("styles/1.png"), table("styles/0.png", "styles/1.png")
    assert np.abs(both - (first + second) / 2).mean() < 0.1 * np.abs(first - second).mean()
    assert (table("styles") == both).all() and (table("styles.mkv") == both).all()


def test_what_is_transparent_counts_in_neither_picture(cli):
    for name, picture in {"in": CAT, "style": CUP}.items():
        hidden = np.broadcast_to(np.array([0, 255, 0, 0], np.uint8), (32, 48, 4))
        Image.fromarray(np.hstack([np.dstack([picture, 0 * picture[..., 0] + 255]), hidden])).save(f"cut-{name}.png")
    cli("stylize", "in.png", "plain.png", *MKL)
    cli("stylize", "in.png", "a.png", "--style", "cut-style.png", "--method", "mkl")
    cli("stylize", "cut-in.png", "b.png", *MKL)
    assert (read_rgb("a.png") == read_rgb("plain.png")).all()
    assert psnr(np.array(Image.open("b.png"))[:, :48, :3], read_rgb("plain.png")) > 33


def test_an_input_lut_converts_hdr_and_the_cube_says_so(cli, frames, tmp_path):
    tags = "setparams=color_primaries=bt2020:color_trc=arib-std-b67:colorspace=bt2020nc"
    ffmpeg(
        "-i",
        "clip/%d.png",
        "-vf",
        f"scale=out_color_matrix=bt2020,format=yuv444p10le,{tags}",
        "-c:v",
        "ffv1",
        "hlg.mkv",
    )
    conversion = "--input_lut", cycle_cube(tmp_path)
    cli("stylize", "hlg.mkv", "out.png", *MKL, *conversion, "--preview", 0, "--save_lut", "look.cube")
    cli("stylize", "clip", "expected.png", "--frames", *MKL, *conversion, "--preview", 0)
    assert read_lut("look.cube").kind == "conversion"
    assert psnr(to_dtype(read_rgb("out.png"), np.uint8), read_rgb("expected.png")) > 35


def test_enhancing_first_is_the_two_commands_in_one(cli, tmp_path):
    write_all(tmp_path / "dark", [frame // 8 for frame in pan(photo("astronaut", 120), 3)])
    ffmpeg("-i", "dark/%d.png", "-pix_fmt", "yuv420p", "-crf", 0, "dark.mp4")
    cli("enhance", "dark.mp4", "bright.mp4", "--crf", 0)
    cli("stylize", "bright.mp4", "two.mp4", *LOOK, "--crf", 0)
    cli("stylize", "dark.mp4", "one.mp4", *LOOK, "--enhance", "--crf", 0)
    one, two = (open_frames(name).read(0, 3) for name in ("one.mp4", "two.mp4"))
    assert psnr(one, two) > 32 and one.mean() > 2 * open_frames("dark.mp4").read(0, 3).mean()


def test_pictures_go_in_and_out_in_memory(cli):
    cli("stylize", "in.png", "out.png", *LOOK)
    result = lutbench.stylize(Image.fromarray(CAT), style=Image.fromarray(CUP), mode="look")
    assert isinstance(result, Image.Image) and (np.array(result) == read_rgb("out.png")).all()
    assert (lutbench.stylize(CAT, style=[CUP], mode="look") == read_rgb("out.png")).all()
    with pytest.raises(LutbenchError, match="Did you mean 'look'"):
        lutbench.stylize(CAT, style=CUP, mode="lok")
