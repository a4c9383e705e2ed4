import json
from pathlib import Path

import numpy as np
import pytest

from lutbench import spec, testing
from lutbench.colour import srgb
from lutbench.data import Dataset
from lutbench.data.synthetic import sample_photo
from lutbench.data.uneven_light import UnevenLight
from lutbench.errors import LutbenchError
from lutbench.media import read_rgb, write_rgb
from lutbench.spec.configs import load_config

SPLITS = {"train": ["a"], "validation": ["b"], "test": ["more/c-1", "more/d"]}


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    root, photo = tmp_path_factory.mktemp("videos"), read_rgb(sample_photo("coffee.png"))
    for number, name in enumerate(["a", "b", "more/c-1", "more/d"]):
        for index in range(9):
            write_rgb(root / name / f"{index}.png", photo[70 * number :, 4 * index :][:100, :150])
    for index in range(7):
        write_rgb(root / "grey" / f"{index}.png", np.full((100, 150, 3), 180, np.uint8))
    return root


def test_it_keeps_the_contract_and_knows_its_scenes(videos):
    dataset = UnevenLight(videos, **SPLITS, takes=3, test_takes=2, size=(48, 64), crop=16)
    testing.check_dataset(dataset)
    clips = dataset.clips("test")
    assert [dataset.scene_of(clip.name) for clip in clips] == ["c-1", "c-1", "d", "d"]
    assert len({clip.source.read(0, 7).tobytes() for clip in clips + dataset.clips("test")}) == 4


@pytest.mark.parametrize("unevenness", [0.5, 1.0])
def test_the_light_is_as_dim_and_as_uneven_as_asked(videos, unevenness):
    light = {"stops": (3, 3), "unevenness": (unevenness,) * 2, "white_electrons": (1e6, 1e6), "crf": (1, 1)}
    for clip in UnevenLight(videos, test=["grey"], size=(48, 64), **light).clips("test"):
        dark, bright = (srgb.to_linear(frames.read(0, 7).mean(-1) / 255) for frames in (clip.source, clip.target))
        stops = np.log2(bright / dark)
        assert stops.mean((1, 2)) == pytest.approx([3] * 7, abs=0.05)
        assert stops.std((1, 2)) == pytest.approx([unevenness] * 7, abs=0.05)


def test_a_scene_cannot_be_in_two_splits_or_too_short(videos):
    with pytest.raises(ValueError, match="each name once"):
        UnevenLight(videos, train=["a"], test=["./a"])
    with pytest.raises(LutbenchError, match="gives 9 frames, and a take needs 10"):
        UnevenLight(videos, **SPLITS, frames=10).clips("train")


def test_a_result_has_the_scenes_and_the_references_own_score(cli, videos, tmp_path):
    data = {"class_path": "UnevenLight", "root": str(videos), **SPLITS, "size": [48, 64], "test_takes": 2}
    model = {"class_path": "LUTModule", "generator": "Identity", "metrics": ["PSNR", "WarpingError"]}
    (config := tmp_path / "config.yaml").write_text(json.dumps({"data": data, "model": model}))
    cli("test", "--config", config, "--run_dir", tmp_path / "all")
    said = cli("test", "--config", config, "--run_dir", tmp_path / "quick", "--score_input", "false").out
    whole, quick = (json.loads((tmp_path / name / "result.json").read_text()) for name in ("all", "quick"))
    assert [clip["scene"] for clip in whole["clips"]] == ["c-1", "c-1", "d", "d"]
    assert list(whole["reference"]) == ["warping_error"]
    assert whole["reference"]["warping_error"] != whole["unchanged"]["warping_error"]
    assert (quick["scores"], quick["fingerprint"]) == (whole["scores"], whole["fingerprint"])
    assert quick["unchanged"] == quick["reference"] == {}
    assert "input" not in said


def test_the_shipped_model_was_trained_on_no_test_scene(shared):
    data = load_config(["uneven-light", {"data.root": str(shared / "videos")}])["data"]
    dataset, parts = spec.build(data, Dataset), str(load_config(["wavelut/fast-stage1"]))
    assert len(dataset.clips("test")) == 28
    assert not any(Path(scene).name in parts for scene in dataset.scenes["test"])
