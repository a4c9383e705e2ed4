import csv
import json
import math
from pathlib import Path

import av
import numpy as np
import pytest

from lutbench.media import write_rgb
from tests.full_disk import assert_survives_full_disks


def flat(level, size=(32, 48)):
    return np.full((*size, 3), level, np.uint8)


def psnr(error):
    return 20 * math.log10(255 / error)


def write_video(path, levels):
    with av.open(path, "w") as container:
        stream = container.add_stream("ffv1", rate=25, width=48, height=32, pix_fmt="bgr0")
        for level in levels:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(flat(level), "rgb24")))
        container.mux(stream.encode())


@pytest.fixture
def folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, level in {"out/2.png": 10, "out/=10.png": 120, "ref/2.bmp": 20, "ref/=10.png": 100}.items():
        write_rgb(name, flat(level))


def test_folders_match_by_name_and_write_each_clip(cli, folders, tmp_path):
    scores = json.loads(cli("score", "out", "--reference", "ref", "--json", "--csv", "each.csv").out)
    assert list(scores) == ["psnr", "ssim"]
    assert scores["psnr"] == pytest.approx((psnr(10) + psnr(20)) / 2, abs=1e-4)
    rows = {row["clip"]: float(row["psnr"]) for row in csv.DictReader((tmp_path / "each.csv").read_text().splitlines())}
    assert rows == pytest.approx({"2.png": psnr(10), "'=10.png": psnr(20)}, abs=1e-4)


def test_json_has_null_for_what_is_not_available_and_the_reason_goes_to_stderr(cli, folders):
    outcome = cli("score", "out/2.png", "--reference", "out", "--metrics", "PSNR, niqe-fitted,psnr", "--json")
    assert json.loads(outcome.out) == {"psnr": 100, "niqe_fitted": None}
    assert "48x32 is too small" in outcome.err


@pytest.mark.parametrize(
    "args", [("clip.mkv", "frames"), ("frames", "clip.mkv"), ("others", "frames", "--frames"), ("a", "b")]
)
def test_videos_and_folders_of_frames_are_the_same_clip(cli, folders, args):
    write_video("clip.mkv", [10, 14, 10])
    for number, level in zip((1, 2, 10), (10, 14, 10), strict=True):
        for folder in "frames", "b/pair1":
            write_rgb(f"{folder}/f{number}.png", flat(20))
        for folder in "others", "a/pair1":
            write_rgb(f"{folder}/g{number}.png", flat(level))
    scores = json.loads(cli("score", args[0], "--reference", *args[1:], "--json").out)
    assert scores["psnr"] == pytest.approx((2 * psnr(10) + psnr(6)) / 3, abs=1e-4)
    assert scores["flicker"] == pytest.approx(4, abs=1e-3)


def test_sixteen_bits_score_as_eight(cli, folders):
    write_rgb("deep.png", flat(10).astype(np.uint16) * 257)
    assert json.loads(cli("score", "deep.png", "--reference", "out/2.png", "--json").out)["psnr"] == 100


def test_references_without_an_output_are_pointed_out(cli, folders):
    write_rgb("ref/extra.png", flat(0))
    assert "1 of the references have no output" in cli("score", "out", "--reference", "ref").err


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("short.mkv --reference long.mkv", "short.mkv: the output has 2 frames, the reference 3"),
        ("out/2.png --reference wide.png", "2.png: the output is 48x32, the reference 64x32"),
        ("wide.png --reference ref", "has nothing named 'wide'"),
        ("out --reference wide.png", "wide.png: no such folder"),
        ("out --reference missing", "missing: no such file or folder"),
        ("empty", "no images or videos"),
        ("out --metrics psnr", "PSNR needs --reference"),
        ("long.mkv --metrics warped_lpips_35", "WarpedLPIPS needs --source"),
        ("out --metrics sim", "Did you mean 'ssim'"),
        ("out --device quantum", "cannot use the device 'quantum'"),
        ("out --csv wide.png", "must end in .csv"),
    ],
)
def test_bad_input_gets_one_clear_error(cli, folders, tmp_path, args, message):
    write_video("short.mkv", [1, 2])
    write_video("long.mkv", [1, 2, 3])
    write_rgb("wide.png", flat(0, (32, 64)))
    (tmp_path / "empty").mkdir()
    outcome = cli("score", *args.split(), status=1)
    assert message in outcome.err
    assert not outcome.out


def test_a_csv_is_replaced_only_when_asked_and_only_by_a_whole_one(cli, folders):
    args = "score", "out", "--reference", "ref", "--csv", "scores.csv"
    path = Path("scores.csv")
    path.write_text("mine")
    assert "add --overwrite" in cli(*args, status=1).err
    assert path.read_text() == "mine"
    cli(*args, "--overwrite")
    assert_survives_full_disks([*args, "--overwrite"], [path])


def test_folders_of_frames_beside_stills_are_scored_too(cli, folders):
    for number in range(2):
        write_rgb(f"out/pan/{number}.png", flat(60))
        write_rgb(f"ref/pan/{number}.png", flat(10))
    write_rgb("out/drafts/1.png", flat(0))
    outcome = cli("score", "out", "--reference", "ref", "--metrics", "psnr", "--json")
    assert json.loads(outcome.out)["psnr"] == pytest.approx((psnr(10) + psnr(20) + 2 * psnr(50)) / 4, abs=1e-4)
    assert "1 of the subfolders" in outcome.err
    assert "drafts" in outcome.err
