import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml
from filelock import FileLock

from lutbench.errors import LutbenchError
from lutbench.experiments.results import read_results
from lutbench.experiments.sweep.definition import read_sweep
from lutbench.media import write_rgb

GENERATOR = '''
import os, pathlib, signal, time
import torch
from lutbench.generators import Generator, Prediction
from lutbench.ops.tables import identity_table

class Gain(Generator):
    """Notes each training step in steps.txt, and misbehaves on request."""

    def __init__(self, start: float = 1.0, learns: bool = True, fault: str = ""):
        super().__init__()
        self.gain, self.fault, self.steps = torch.nn.Parameter(torch.tensor(start), learns), fault, 0

    def forward(self, frames, style=None):
        if self.training:
            self.steps += 1
            if self.fault == "raise":
                raise RuntimeError("out of luck")
            if self.fault == "die":
                os.kill(os.getpid(), signal.SIGKILL)
            if self.fault == "slow" and "SLURM_RESTART_COUNT" not in os.environ:
                time.sleep(2)
            if (os.environ["PL_GLOBAL_SEED"], self.steps) == ("1", 4) and pathlib.Path("stall").exists():
                pathlib.Path("stall").rename("stalled")
                time.sleep(600)
            with open("steps.txt", "a") as file:
                file.write(os.environ["PL_GLOBAL_SEED"])
        return Prediction((identity_table(2) * self.gain).expand(len(frames), -1, -1, -1, -1))
'''
BASE = {
    "model": {"class_path": "LUTModule", "generator": "gain.py:Gain", "losses": {"pixel": "MSE"}, "lr": 0.1},
    "data": {"class_path": "Paired", "root": "pairs", "batch_size": 2, "crop": 8},
    "trainer": {"max_steps": 4, "val_check_interval": 2, "check_val_every_n_epoch": None, "accelerator": "cpu"},
}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("gain.py").write_text(GENERATOR)
    Path("base.yaml").write_text(yaml.safe_dump(BASE))
    Path("steps.txt").touch()
    rng = np.random.default_rng(0)
    for split, name in [("train", 1), ("train", 2), ("train", 3), ("test", 4)]:
        target = rng.integers(0, 256, (16, 16, 3), np.uint8)
        write_rgb(f"pairs/{split}/target/{name}.png", target)
        write_rgb(f"pairs/{split}/input/{name}.png", target // 2)


def sweep_file(name="study", **content):
    Path(f"{name}.yaml").write_text(yaml.safe_dump({"base": "base.yaml", **content}, sort_keys=False))
    return f"{name}.yaml"


def steps_taken():
    """The seed of each training step since the last call."""
    steps = Path("steps.txt").read_text()
    Path("steps.txt").write_text("")
    return steps


def scores(folder):
    return {(result.name, result.seed): result.scores for result in read_results([Path(folder)]).values()}


def gains(folder):
    states = (torch.load(path)["state_dict"] for path in sorted(Path(folder).rglob("last.ckpt")))
    return [float(state["network.generator.gain"]) for state in states]


def test_variants_and_grids_multiply():
    variants = {"plain": None, 2: ["base.yaml", {"trainer.max_steps": 9}]}
    sweep = read_sweep(sweep_file(variants=variants, grid={"model.lr": [0.5, 1]}, seeds=[3, 4]))
    found = [(s.name, s.config["model"]["lr"], s.config["trainer"]["max_steps"]) for s in sweep.settings]
    assert found == [("plain, lr=0.5", 0.5, 4), ("plain, lr=1", 1, 4), ("2, lr=0.5", 0.5, 9), ("2, lr=1", 1, 9)]
    assert sweep.seeds == [3, 4]
    assert len(read_sweep("study.yaml", only=["2"]).settings) == 2


@pytest.mark.parametrize("name", ["table4", "table5"])
@pytest.mark.parametrize("base", [[], ["wavelut/did"]])
def test_the_rows_of_a_shipped_sweep_differ_only_in_the_model(name, base):
    configs = [setting.config for setting in read_sweep(f"sweeps/{name}", base=base).settings]
    assert len({repr(config.pop("model")) for config in configs}) == 5
    assert all(config == configs[0] for config in configs)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"version": 2}, "sweep version 2"),
        ({"seed": [1]}, "Did you mean 'seeds'"),
        ({"seeds": 3}, "seeds must be a list"),
        ({"seeds": [1, 1]}, "a seed twice"),
        ({"variants": ["a"]}, "variants must hold"),
        ({"variants": {"a": 3}}, "variant 'a' must be"),
        ({"variants": {"a": {"model.losses.pixle": None}}}, "a: unknown entry to drop"),
        ({"grid": {"model.lr": 0.1}}, "must list one or more"),
        ({"grid": {"seed_everything": [1, 2]}}, "list seeds under"),
        ({"grid": {f"axis{n}": list(range(10)) for n in range(9)}}, "the limit is 10,000"),
        ({"test_only": ["a"]}, "unknown variant 'a'"),
        ({"variants": {"a": None}, "baseline": "b"}, "unknown baseline variant 'b'"),
        ({"slurm": {"time": "4h"}}, "time must be minutes"),
    ],
)
def test_a_bad_sweep_file_is_named(content, message):
    with pytest.raises(LutbenchError, match=f"study.yaml: .*{message}"):
        read_sweep(sweep_file(**content))


def test_names_stay_as_typed(cli):
    names = ["on", "off", "1", "0", "1.1", "1.10"]
    variants = "".join(f"  {name}: {{model.lr: {n}.0e-3}}\n" for n, name in enumerate(names, 1))
    Path("study.yaml").write_text(f"base: base.yaml\nvariants:\n{variants}baseline: 1.10\n")
    assert [line.split(",")[0] for line in cli("sweep", "study.yaml", "--dry_run").out.splitlines()] == names
    Path("study.yaml").write_text(f"base: base.yaml\nvariants:\n{variants}test_only: on\n")
    assert [setting.name for setting in read_sweep("study.yaml").settings if setting.test_only] == ["on"]


@pytest.mark.parametrize(
    ("typed", "minutes"),
    [("24:00:00", 1440), ("04:00:00", 240), ("240", 240), ("30:01", 31), ("2-00", 2880), ("1-01:30:00", 1530)],
)
def test_a_time_limit_means_what_it_does_to_sbatch(typed, minutes):
    Path("study.yaml").write_text(f"base: base.yaml\nslurm:\n  time: {typed}\n")
    assert read_sweep("study.yaml").slurm == {"time": minutes}


def test_every_run_is_checked_before_any_starts(cli):
    variants = {"good": None, "typo": {"model.generator.strat": 2}, "lost": {"data.root": "nowhere"}}
    error = cli("sweep", sweep_file(variants=variants), status=1).err
    assert "typo: model.generator: unknown gain.py:Gain argument 'strat'" in error
    assert "lost: there is no folder nowhere" in error
    assert not Path("runs").exists()


def test_finished_runs_are_skipped_and_shared_but_a_changed_config_is_not(cli):
    study = sweep_file(variants={"learned": None, "fixed": {"model.generator": {"start": 2.0, "learns": False}}})
    assert [line.split()[3:5] for line in cli("sweep", study, "--dry_run").out.splitlines()] == [
        ["fit", "new"],
        ["test", "new"],
    ]
    assert not Path("runs").exists()
    table = cli("sweep", study, "--jobs", 2).out
    assert table.index("| fixed |") < table.index("| *Trained for 4 steps") < table.index("| learned |")
    assert steps_taken() == "0000"

    cli("sweep", study, "--data.workers", 0)
    cli("sweep", sweep_file("other", variants={"same": None}))
    assert steps_taken() == ""
    assert scores("runs/other") == {("same", 0): scores("runs/study")["learned", 0]}

    cli("sweep", study, "--only", "learned", "--trainer.max_steps", 2)
    assert steps_taken() == "00"

    (checkpoint,) = Path("runs/other").glob("*/*/best.ckpt")
    cli("sweep", sweep_file("again", variants={"tested": {"ckpt_path": str(checkpoint)}}, test_only=True))
    assert (steps_taken(), scores("runs/again")["tested", 0]) == ("", scores("runs/other")["same", 0])


def state(cli, study, *flags):
    (line,) = cli("sweep", study, "--dry_run", *flags).out.splitlines()
    return line.split()[4]


def test_an_edit_to_a_plugins_package_or_the_data_is_never_served_stale(cli, monkeypatch):
    monkeypatch.syspath_prepend(".")
    files = {
        "mine/__init__.py": "",
        "mine/parts/__init__.py": "",
        "mine/parts/gain.py": GENERATOR + "\ndef later():\n    import loose_helper\n",
        "mine/helper.py": "SCALE = 1\n",
        "mine/table.txt": "1\n",
        "loose_helper.py": "OFFSET = 0\n",
    }
    Path("mine/parts").mkdir(parents=True)
    for name, text in files.items():
        Path(name).write_text(text)
    study = sweep_file(variants={"a": {"model.generator": "mine.parts.gain.Gain"}})
    cli("sweep", study)
    for name in ("mine/helper.py", "mine/table.txt", "loose_helper.py"):
        Path(name).write_text(files[name] + "EDIT = 1\n")
        assert state(cli, study) == "new", name
        Path(name).write_text(files[name])
    Path("mine/helper.py").write_text("SCALE = 1  # Only a comment.\n")
    Path("mine/another-study.yaml").write_text("seeds: [1, 2]\n")
    os.utime("pairs/train/input/1.png")
    assert state(cli, study) == "finished"

    write_rgb("pairs/test/input/4.png", np.zeros((16, 16, 3), np.uint8))
    assert state(cli, study) == "trained"
    write_rgb("pairs/train/input/1.png", np.zeros((16, 16, 3), np.uint8))
    assert state(cli, study) == "new"
    cli("sweep", study)
    assert (len(list(Path("runs").rglob("result.json"))), len(read_results([Path("runs")]))) == (2, 1)


def test_a_new_test_metric_or_test_set_only_tests_again(cli):
    cli("sweep", sweep_file())
    assert steps_taken() == "0000"
    shutil.copytree("pairs/test", "other/test")
    write_rgb("other/test/input/4.png", np.zeros((16, 16, 3), np.uint8))
    study = sweep_file(tests={"dark": {"data.root": "other"}})
    (note,) = Path("runs").rglob("trained.txt")
    note.unlink()  # As when a run is killed just after its last checkpoint.
    cli("sweep", study, "--model.test_metrics", "[PSNR, CIEDE2000]", "--data.root", "pairs")
    assert steps_taken() == ""
    results = read_results([Path("runs")]).values()
    assert [list(result.scores) for result in results] == [["psnr", "ciede2000"]] * 2
    assert len({result.fingerprint for result in results}) == 2


def test_a_grid_tests_only_its_best_point_on_validation(cli):
    # The test pair is unchanged and the rest are halved, so the point that is best on validation is worst on test.
    shutil.copy("pairs/test/target/4.png", "pairs/test/input/4.png")

    def tested(starts, **more):
        variants = {"gain": {"model.generator.learns": False}}
        cli("sweep", sweep_file(variants=variants, grid={"model.generator.start": starts}, **more))
        results = read_results([Path("runs")]).values()
        return sorted(result.name for result in results if not result.dataset.endswith("validation"))

    assert tested([1.0, 1.5]) == ["gain, start=1.5"]
    assert len(list(Path("runs").glob("*/*/*/result.json"))) == 1
    assert tested([1.0, 1.5, 2.0]) == ["gain, start=2.0"]
    assert tested([1.0, 1.5, 2.0], test_all=True) == ["gain, start=1.0", "gain, start=1.5", "gain, start=2.0"]


def test_a_sweep_carries_on_past_failures_and_then_fails(cli):
    variants = {fault: {"model.generator.fault": fault} for fault in ("raise", "die", "none")}
    outcome = cli("sweep", sweep_file(variants=variants), status=1)
    assert "raise, seed 0: FAILED (1 of 3): RuntimeError: out of luck" in outcome.err
    assert "die, seed 0: FAILED (2 of 3): killed by signal 9" in outcome.err
    assert "2 of 3 runs failed" in outcome.err
    assert list(scores("runs")) == [("none", 0)]


def test_a_killed_sweep_ends_as_an_uninterrupted_one_and_repeats_no_finished_run(cli):
    study = sweep_file(seeds=[0, 1, 2])
    cli("sweep", study, "--trainer.default_root_dir", "undisturbed")
    assert steps_taken() == "000011112222"

    Path("stall").touch()
    with subprocess.Popen([sys.executable, "-m", "lutbench", "sweep", study]) as process:
        while not Path("stalled").exists():
            assert process.poll() is None
            time.sleep(0.1)
        process.kill()
    (lock,) = Path("runs").glob("*/*/seed1*/.lock")
    with FileLock(lock, timeout=120):  # The run ends with its sweep.
        assert steps_taken() == "0000111"

    states = [line.split()[4] for line in cli("sweep", study, "--dry_run").out.splitlines()]
    assert states == ["finished", "interrupted", "new"]
    cli("sweep", study)
    assert steps_taken() == "112222"
    assert scores("runs") == scores("undisturbed")
    assert gains("runs") == gains("undisturbed")
    assert len(set(gains("runs"))) == 3


def test_slurm_gets_a_job_array_that_runs(cli, tmp_path, monkeypatch):
    pytest.importorskip("submitit")
    stand_ins = {
        "sbatch": 'cp "$1" submitted.sh; SLURM_JOB_ID=7 bash "$1" &> job.log & echo Submitted batch job 7',
        "srun": 'while [[ $1 == --* ]]; do [[ $1 == --unbuffered ]] || shift; shift; done; exec "$@"',
        "squeue": "echo 7",
        "sacct": "echo 'JobID|State|NodeList'; echo '7|RUNNING|here'",
    }
    for name, script in stand_ins.items():
        Path(name).write_text(f"#!/bin/bash\n{script}\n")
        Path(name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    assert "slurm: Unavailable parameter" in cli("sweep", sweep_file(slurm={"queue": "a"}), "--slurm", status=1).err
    cli("sweep", sweep_file(slurm={"partition": "short", "time": "24:00:00"}), "--slurm")
    assert steps_taken() == "0000"
    script = Path("submitted.sh").read_text()
    assert all(f"#SBATCH --{line}\n" in script for line in ("partition=short", "time=1440", "gpus-per-node=1"))


@pytest.mark.skipif("LUTBENCH_TEST_SLURM" not in os.environ, reason="takes minutes: see tests/experiments/with-slurm")
def test_a_real_cluster_requeues_a_run_at_its_time_limit_and_no_step_is_lost(cli):
    steps = {"trainer.max_steps": 100, "trainer.val_check_interval": 100}
    slurm = {"time": "00:02:00", "signal_delay_s": 40, "gpus_per_node": None, "cpus_per_task": 1}
    variants = {fault: {"model.generator.fault": fault, **steps} for fault in ("slow", "die")}
    outcome = cli("sweep", sweep_file(variants=variants, slurm=slurm), "--slurm", status=1)
    assert "die, seed 0: FAILED" in outcome.err
    (log,) = Path("runs").glob("*/slow/*/output.log")
    assert 0 < int(re.search(r"from step (\d+)", log.read_text())[1]) < 100
    assert steps_taken() == "0" * 100

    cli("sweep", sweep_file(variants={"slow": steps}), "--trainer.default_root_dir", "undisturbed")
    assert (scores("runs"), gains("runs")) == (scores("undisturbed"), gains("undisturbed"))
