import json

import numpy as np
import pytest

from lutbench import testing
from lutbench.data.examples import Examples
from lutbench.data.unpaired import Unpaired
from lutbench.errors import LutbenchError
from lutbench.media import write_rgb


def fill(folder, levels):
    for level in levels:
        write_rgb(folder / f"{level}.png", np.full((20, 24, 3), level, np.uint8))
    return folder


def names(dataset, split):
    return {int(clip.name) for clip in dataset.clips(split)}


def test_validation_comes_from_its_folder_or_else_from_training(tmp_path):
    fill(tmp_path / "Train", range(10))
    with pytest.raises(LutbenchError, match="has no folder named test"):
        Unpaired(tmp_path).clips("test")
    fill(tmp_path / "test", [20, 21])
    dataset = Unpaired(tmp_path, validation_share=0.2)
    assert len(names(dataset, "validation")) == 2
    assert names(dataset, "train") == set(range(10)) - names(dataset, "validation")
    fill(tmp_path / "val", [30])
    assert [names(dataset, split) for split in ("train", "validation", "test")] == [set(range(10)), {30}, {20, 21}]


def test_every_input_meets_every_reference(tmp_path):
    references = fill(tmp_path / "bright", [200, 210, 220])
    fill(tmp_path / "dark/train", [10, 20]), fill(tmp_path / "dark/val", [30]), fill(tmp_path / "dark/test", [40])
    dataset = Unpaired(tmp_path / "dark", references=references, crop=16)
    testing.check_dataset(dataset)
    examples = Examples(dataset, dataset.clips("train"), None, seed=0)
    met = {tuple(round(255 * float(x.mean())) for x in (examples[n].source, examples[n].style)) for n in range(60)}
    assert met == {(dark, bright) for dark in (10, 20) for bright in (200, 210, 220)}


def test_a_plain_folder_is_scored_with_no_reference(cli, tmp_path):
    noise = np.random.default_rng(0).integers(256, size=(2, 200, 200, 3), dtype=np.uint8)
    for index, picture in enumerate(noise):
        write_rgb(tmp_path / f"night/{index}.png", picture)
    model = "--model", "{class_path: LUTModule, generator: Identity, metrics: [FittedNIQE, PSNR]}"
    cli("test", *model, "--data", "Unpaired", "--data.root", tmp_path / "night", "--run_dir", tmp_path / "run")
    scores = json.loads((tmp_path / "run/result.json").read_text())["scores"]
    assert scores["niqe_fitted"] > 0 and scores["psnr"] is None


def test_only_some_clips_and_their_first_frames(tmp_path):
    fill(tmp_path / "people-1", range(5)), fill(tmp_path / "people-2", [9]), fill(tmp_path / "street", range(5))
    clips = Unpaired(tmp_path, only="people-*", frames=3).clips("test")
    assert [[frame.max() for frame in clip.source] for clip in clips] == [[0, 1, 2], [9]]
