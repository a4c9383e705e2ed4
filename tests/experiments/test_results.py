import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch

from lutbench.errors import LutbenchError, exit_status
from lutbench.experiments.results import read_result, read_results, write_result
from lutbench.metrics import PSNR, Flicker, Scorer, Window
from lutbench.spec.sharing import without_paths
from tests.full_disk import assert_survives_full_disks


@pytest.fixture
def written(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.argv", ["/opt/bin/lutbench", "test", f"--data.root={tmp_path}/lol", "--name", "a b"])
    scorer, white = Scorer([PSNR(), Flicker()]), torch.ones(1, 3, 4, 4)
    path = tmp_path / "run" / "result.json"
    result = write_result(
        path,
        metrics=scorer.metrics,
        output=[scorer.score("still", [Window(white, white)])],
        unchanged=[scorer.score("still", [Window(white * 0, white)])],
        config={"data": {"root": str(tmp_path / "lol")}},
        device="cpu",
        pictures=[path.parent / "pictures" / "still.png"],
        name="a b",
        dataset="set",
        protocol="plain",
        fingerprint="abc",
        training=[{"data": "set", "fingerprint": "def", "steps": 5, "clips": ["x"]}],
    )
    return path, result


def test_a_result_holds_scores_reasons_and_provenance_but_no_folder(written, tmp_path):
    path, result = written
    assert read_result(path) == result
    assert (result.scores, result.unchanged) == ({"psnr": 100, "flicker": None}, {"psnr": 0, "flicker": None})
    assert result.clips[0].not_available == {"flicker": "needs at least 2 frames"}
    assert result.command == "lutbench test --data.root=.../lol --name 'a b'"
    assert result.pictures == ["pictures/still.png"]
    assert str(tmp_path) not in path.read_text()


@pytest.mark.parametrize("path", ["/home/me/lol", "~/sets/lol/", "../../lol", r"C:\Users\me\lol", Path("/me/lol")])
def test_outside_paths_are_cut(path):
    assert without_paths({"a": [path, "wavelut/lol", 3]}) == {"a": [".../lol", "wavelut/lol", 3]}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3}, "has result version 3"),
        ({"format": "other"}, "is not a lutbench result"),
        ({"scores": {"psnr": "high"}}, "is corrupt: 'scores'"),
        ({"scores": {"psnr": float("nan")}}, "is corrupt: 'scores'"),
        ({"scores": {"novel": 1.0}}, "is corrupt: the metric 'novel'"),
        ({"seed": [1]}, "is corrupt: 'seed'"),
    ],
)
def test_a_bad_result_is_named(written, change, message):
    path, _ = written
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(LutbenchError, match=f"result.json {message}"):
        read_result(path)


def test_a_folder_gives_its_results_and_names_every_corrupt_one(written, tmp_path):
    path, result = written
    (tmp_path / "wandb-summary.json").write_text('{"loss": 1}')
    (tmp_path / "resaved.json").write_text(path.read_text(), "utf-16")
    assert list(read_results([tmp_path, path]).values()) == [result, result]
    (tmp_path / "cut.json").write_text(path.read_text()[:100])
    path.write_text("")
    with pytest.raises(LutbenchError, match=r"(?s)cut.json is corrupt.*result.json is corrupt"):
        read_results([tmp_path])


def test_readers_never_see_half_a_result(written):
    path, result = written

    def rewrite_and_read(_):
        result.save(path)
        return read_results([path.parent])

    with ThreadPoolExecutor(4) as pool:
        assert all(found == {path: result} for found in pool.map(rewrite_and_read, range(60)))


def test_a_full_disk_leaves_the_older_result(written):
    path, result = written
    assert_survives_full_disks(lambda: exit_status(lambda: result.save(path)), [path])
