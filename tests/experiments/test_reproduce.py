"""leaderboard/reproduce: on the committed leaderboard, and from start to end on a small one."""

import json
import runpy
import shutil
import sys
from pathlib import Path

import pytest

from lutbench.errors import exit_status
from lutbench.experiments import provenance

BOARD = Path(__file__).parents[2] / "leaderboard"


@pytest.fixture
def reproduce(monkeypatch, capfd):
    def run(board, *args, status=0):
        monkeypatch.setattr(sys, "argv", ["reproduce", *map(str, args)])
        monkeypatch.setenv("OMP_NUM_THREADS", "1")
        capfd.readouterr()
        returned = exit_status(runpy.run_path(str(board / "reproduce"))["main"])
        out, err = capfd.readouterr()
        assert returned == status, err
        return out + err

    return run


def test_every_committed_result_is_listed_with_a_clean_commit(reproduce):
    listed = reproduce(BOARD, "--dry_run").splitlines()
    assert {BOARD / line.split()[-1] for line in listed} == set(BOARD.rglob("*.json"))


def test_the_committed_tables_are_what_the_results_give(cli, tmp_path):
    cli("leaderboard", BOARD, "--output", tmp_path)
    assert (tmp_path / "leaderboard.md").read_text("utf-8") == (BOARD / "leaderboard.md").read_text("utf-8")


def test_a_deleted_row_comes_out_the_same(reproduce, pairs, tmp_path, monkeypatch):
    board = tmp_path / "leaderboard"
    (board / "sweeps").mkdir(parents=True)
    shutil.copy(BOARD / "reproduce", board)
    base = {
        "model": {"class_path": "LUTModule", "generator": "Identity", "denoiser": "DDFN", "losses": {"pixel": "MSE"}},
        "data": {"class_path": "Paired", "root": "data/pairs", "batch_size": 2, "crop": 8},
        "trainer": {"max_steps": 2, "accelerator": "cpu"},
    }
    tests = {"pairs": None, "pairs, again": {"name": "renamed"}, "speed": None}
    sweep = {"base": base, "variants": {"ours": None}, "tests": tests, "seeds": [0, 1]}
    (board / "sweeps/small.yaml").write_text(json.dumps(sweep))
    (board / "about.yaml").write_text("times: times")
    monkeypatch.setattr(provenance, "CHECKOUT", tmp_path)
    monkeypatch.setattr(provenance, "commit", lambda: "abc-dirty")
    assert "must name a clean commit" in reproduce(board, "--data", pairs.parent, status=1)

    monkeypatch.setattr(provenance, "commit", lambda: "abc")
    assert "| renamed |" in reproduce(board, "--data", pairs.parent)
    before = {file.relative_to(board).as_posix(): json.loads(file.read_text()) for file in board.rglob("*.json")}
    rows = [f"results/pairs/{name}-seed{seed}.json" for name in ("ours", "renamed") for seed in (0, 1)]
    assert sorted(before) == [*rows, "times/ours-seed0.json"]
    assert before["times/ours-seed0.json"]["hardware"].endswith("2 threads")
    assert before[rows[0]]["scores"] != before[rows[1]]["scores"]

    shutil.rmtree(tmp_path / "runs")
    (board / rows[1]).unlink()
    assert "0 of 1 runs are finished" in reproduce(board, "--data", pairs.parent, "--missing")
    assert json.loads((board / rows[1]).read_text())["clips"] == before[rows[1]]["clips"]

    (board / "results/stray.json").write_text("{}")
    assert "no sweep makes" in reproduce(board, "--dry_run", status=1)
