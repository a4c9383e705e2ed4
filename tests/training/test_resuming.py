import errno
import multiprocessing
import os
import shlex
import shutil
import signal
import subprocess
import sys

import pytest
import torch

from lutbench.experiments.runs import only_fit_in
from lutbench.media import read_rgb, write_rgb
from lutbench.models import read_checkpoint
from lutbench.training.saving import WholeCheckpointIO

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")

SIGNALLING = """
import os
import lightning

class Signal(lightning.Callback):
    def on_before_backward(self, trainer, *_):
        step, number = map(int, os.environ.get("SIGNAL_AT", "0 0").split())
        if trainer.global_step + 1 == step:
            os.kill(os.getpid(), number)
"""

KILLED_WHILE_SAVING = """
import os, pathlib, signal, sys
from lutbench.cli import main

write = pathlib.Path.write_bytes

def write_half_and_die(path, content):
    if path.suffix == ".ckpt" and path.with_name("last.ckpt").exists():
        write(path, content[: len(content) // 2])
        os.kill(os.getpid(), signal.SIGKILL)
    return write(path, content)

pathlib.Path.write_bytes = write_half_and_die
main(sys.argv[1:])
"""


@pytest.fixture
def quick(tiny):
    return [*tiny, "--model.losses.fourier=null"]


@pytest.fixture
def signalled(quick, tmp_path, monkeypatch):
    (tmp_path / "signalling.py").write_text(SIGNALLING)
    monkeypatch.syspath_prepend(tmp_path)
    return [*quick, "--trainer.callbacks+=signalling.Signal"]


def same_weights(*folders):
    torch.testing.assert_close(*(read_checkpoint(folder / "last.ckpt").weights for folder in folders), rtol=0, atol=0)


@posix_only
@pytest.mark.parametrize(
    ("number", "step", "flags"),
    [
        (signal.SIGINT, 3, []),
        (signal.SIGTERM, 2, ["--config=wavelut/averaged", "--model.scheduler=OneCycleLR"]),
        (signal.SIGTERM, 1, ["--trainer.accumulate_grad_batches=3"]),
    ],
)
def test_a_signal_saves_the_step_and_says_how_to_resume(
    cli, signalled, tmp_path, monkeypatch, request, number, step, flags
):
    # A test run that was started in the background inherits a SIGINT that is ignored.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    arguments = [*signalled, *flags, "--trainer.max_steps=5"]
    cli("fit", *arguments, "--run_dir", tmp_path / "whole")
    with monkeypatch.context() as patch:
        patch.setenv("SIGNAL_AT", f"{step} {number}")
        err = cli("fit", *arguments, "--run_dir", tmp_path / "in parts", status=130).err
    assert read_checkpoint(tmp_path / "in parts/last.ckpt").steps == step
    [command] = [line for line in err.splitlines() if line.startswith("  lutbench fit")]
    cli(*shlex.split(command)[1:])
    same_weights(tmp_path / "whole", tmp_path / "in parts")


@posix_only
def test_a_kill_during_a_save_leaves_a_run_that_resumes(cli, quick, tmp_path):
    cli("fit", *quick, "--run_dir", tmp_path / "whole")
    folder = tmp_path / "killed"
    command = [sys.executable, "-c", KILLED_WHILE_SAVING, "fit", *quick, "--run_dir", folder]
    assert subprocess.run(command, capture_output=True, check=False).returncode == -signal.SIGKILL
    assert list(folder.glob(".partial-*"))
    assert read_checkpoint(folder / "last.ckpt").steps == 2
    cli("fit", "--ckpt_path", folder / "last.ckpt", "--trainer.accelerator=cpu")
    same_weights(tmp_path / "whole", folder)


@posix_only
def test_a_write_limit_leaves_the_older_checkpoint(cli, quick, tmp_path):
    import resource

    cli("fit", *quick, "--run_dir", tmp_path)
    older = {path: path.read_bytes() for path in tmp_path.glob("*.ckpt")}
    content, size = torch.load(tmp_path / "last.ckpt"), len(older[tmp_path / "last.ckpt"])
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    try:
        for tenth in range(10):
            resource.setrlimit(resource.RLIMIT_FSIZE, (size * tenth // 10, limits[1]))
            with pytest.raises(OSError, match=os.strerror(errno.EFBIG)):
                WholeCheckpointIO().save_checkpoint(content, tmp_path / "last.ckpt")
        err = cli("fit", *quick, "--run_dir", tmp_path, "--trainer.max_steps=5", status=1).err
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert ".ckpt" in err.splitlines()[-1]
    assert {path: path.read_bytes() for path in tmp_path.glob("*.ckpt")} == older


def test_a_folder_keeps_to_its_own_run(cli, quick, pairs, tmp_path):
    folder = tmp_path / "runs/run"
    cli("fit", *quick, "--run_dir", folder)
    files = {path: path.read_bytes() for path in folder.iterdir() if path.is_file()}
    moved, other = (shutil.copytree(pairs, tmp_path / name) for name in ("moved", "other"))
    for path in other.glob("train/input/*"):
        write_rgb(path, read_rgb(path) // 2)
    again, longer = ["fit", *quick, "--run_dir", folder], "--trainer.max_steps=5"
    from_last = ["fit", "--ckpt_path", folder / "last.ckpt"]

    assert "trained on other data" in cli(*again, "--data.root", other, status=1).err
    assert "trained on other data" in cli(*from_last, longer, "--data.root", other, status=1).err
    assert "another model" in cli(*again, "--model.lr=1", status=1).err
    assert "already holds a run" in cli(*again, longer, "--ckpt_path", "wavelut/fast", status=1).err
    with only_fit_in(folder, writes=True):
        assert "another fit is running" in cli(*again, longer, status=1).err
    for command in (again, from_last, ["fit", *quick, "--ckpt_path", folder / "best.ckpt", "--trainer.max_steps=2"]):
        err = cli(*command, status=1).err
        assert "nothing left to train" in err
        assert "Training" not in err
    assert {path: path.read_bytes() for path in files} == files
    assert list(folder.parent.iterdir()) == [folder]

    cli(*again, longer, "--data.root", moved)
    assert [stage["steps"] for stage in read_checkpoint(folder / "last.ckpt").training] == [5]


def test_a_finished_run_is_refused_by_epochs_too_but_may_still_be_tested(cli, quick, tmp_path):
    again = ["fit", *quick, "--trainer.max_steps=-1", "--trainer.max_epochs=1", "--run_dir", tmp_path]
    cli(*again)
    assert "nothing left to train" in cli(*again, status=1).err
    assert "Result:" in cli(*again, "--test_after_fit=true").out
    assert read_checkpoint(tmp_path / "last.ckpt").training[0]["steps"] == 3


def test_a_moved_folder_keeps_its_best_checkpoint(cli, quick, tmp_path):
    cli("fit", *quick, "--run_dir", tmp_path / "here")
    folder = (tmp_path / "here").rename(tmp_path / "there")
    best = (folder / "best.ckpt").read_bytes()
    content = torch.load(folder / "last.ckpt")
    content["callbacks"]["KeepBestAndLast"]["scores"]["psnr"] = 99.0
    torch.save(content, folder / "last.ckpt")
    cli("fit", "--ckpt_path", folder / "last.ckpt", "--trainer.max_steps=6")
    assert read_checkpoint(folder / "last.ckpt").steps == 6
    assert (folder / "best.ckpt").read_bytes() == best


@posix_only
def test_a_requeued_job_carries_on_in_its_folder(cli, signalled, tmp_path, monkeypatch):
    monkeypatch.setenv("SLURM_JOB_ID", "41")
    first, second = ["fit", *signalled, "--seed_everything=1"], ["fit", *signalled]
    cli(*first)
    monkeypatch.setenv("SIGNAL_AT", f"3 {signal.SIGTERM}")
    cli(*second, status=130)
    monkeypatch.setenv("SLURM_RESTART_COUNT", "1")
    assert "Training" not in cli(*first).err
    assert "fit-2, from step 3" in cli(*second).err
    assert [read_checkpoint(path).steps for path in tmp_path.glob("runs/*/*/last.ckpt")] == [4, 4]


@posix_only
def test_a_sweeps_time_limit_waits_for_the_step_to_be_saved(cli, signalled, tmp_path, monkeypatch):
    monkeypatch.setenv("SIGNAL_AT", f"1 {signal.SIGUSR2}")
    usual = signal.signal(signal.SIGUSR2, lambda *_: sys.exit(7))
    try:
        cli("fit", *signalled, "--run_dir", tmp_path, status=7)
    finally:
        signal.signal(signal.SIGUSR2, usual)
    assert read_checkpoint(tmp_path / "last.ckpt").steps == 1


LOCAL_DATASET = """
import numpy as np
from lutbench.data import Paired

class Local(Paired):
    def augment(self, example, clips, rng):
        import torch

        if torch.utils.data.get_worker_info():
            owner = clips[0].source.array
            while isinstance(owner, np.ndarray):
                owner = owner.base
            assert type(owner.obj).__name__ == "mmap", "the worker has a copy of the frames"
        return example
"""


def test_spawned_workers_train_on_a_local_dataset_and_share_its_frames(cli, quick, pairs, tmp_path):
    (tmp_path / "local.py").write_text(LOCAL_DATASET)
    quick += [f"--data={tmp_path / 'local.py'}:Local", f"--data.root={pairs}", "--data.crop=16", "--data.batch_size=2"]
    cli("fit", *quick, "--data.workers=0", "--run_dir", tmp_path / "alone")
    usual = multiprocessing.get_start_method(allow_none=True)
    multiprocessing.set_start_method("spawn", force=True)
    try:
        cli("fit", *quick, "--data.workers=1", "--run_dir", tmp_path / "spawned")
    finally:
        multiprocessing.set_start_method(usual, force=True)
    same_weights(tmp_path / "alone", tmp_path / "spawned")
