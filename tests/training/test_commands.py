import csv
import json
import math
import os
import re
import shutil
import subprocess
import sys

import pytest
import torch
import yaml
from skimage.metrics import peak_signal_noise_ratio

from lutbench.media import read_rgb
from lutbench.models import read_checkpoint
from lutbench.training.schedule import cosine

FAULTY_LOSS = """
from lutbench.losses import Loss

class Faulty(Loss):
    calls = 0

    def forward(self, record):
        self.calls += self.training
        zero = record.output.sum() * 0
        return zero if self.calls < 4 else {fault}
"""


def logged(folder):
    with next(folder.glob("logs/*/metrics.csv")).open() as file:
        return list(csv.DictReader(file))


def last_value(folder, key):
    return float([row[key] for row in logged(folder) if row[key]][-1])


def test_the_demo_learns_and_reports(cli, tmp_path):
    shorter = ["--trainer.max_steps=30", "--model.lr=0.01", "--model.warmup_steps=0", "--data.clip_length=1"]
    out = cli("fit", "--config", "wavelut/demo", *shorter, "--trainer.default_root_dir", tmp_path).out
    before, after = map(float, re.findall(r"PSNR +input ([\d.]+) dB, output ([\d.]+) dB", out)[-1])
    assert after > before + 4
    assert "synthetic" in out
    assert str(tmp_path) in out.splitlines()[-1]
    assert list(tmp_path.glob("*/fit-1/pictures/test/*.png"))


def test_fit_then_validate_and_test_from_the_checkpoint_alone(cli, tiny, pairs, tmp_path):
    cli("fit", *tiny, "--model.losses.smooth=null", "--trainer.max_steps=3")
    [folder] = tmp_path.glob("runs/*/fit-1")
    columns = logged(folder)[0].keys()
    assert {"loss/pixel", "loss/fourier", "loss/monotone", "val/psnr", "val/ssim"} <= columns
    assert "loss/smooth" not in columns
    assert yaml.safe_load((folder / "config.yaml").read_text())["model"]["init_args"]["losses"]["smooth"] is None
    assert read_checkpoint(folder / "last.ckpt").steps == 3
    scores = {int(row["step"]) + 1: float(row["val/psnr"]) for row in logged(folder) if row["val/psnr"]}
    assert scores.keys() == {2, 3}
    assert read_checkpoint(folder / "best.ckpt").steps == max(scores, key=scores.get)

    cli("validate", "--ckpt_path", folder / "best.ckpt", "--run_dir", tmp_path / "validate")
    assert last_value(tmp_path / "validate", "val/psnr") == pytest.approx(max(scores.values()), abs=0.05)
    out = cli("test", "--ckpt_path", folder / "best.ckpt", "--run_dir", tmp_path / "test").out
    pictures = [[read_rgb(pairs / "test" / side / f"{name}.png") for side in ("target", "input")] for name in "678"]
    assert f"input {sum(peak_signal_noise_ratio(*pair) for pair in pictures) / 3:.2f} dB" in out
    assert read_rgb(tmp_path / "test/pictures/test/6.png").shape == (40, 3 * 56, 3)

    swapped = ["--model.interpolator=TorchInterpolator", "--run_dir", tmp_path / "swapped"]
    cli("test", "--ckpt_path", folder / "best.ckpt", *swapped)
    assert json.loads((tmp_path / "swapped/result.json").read_text())["backend"] == "torch"
    assert last_value(tmp_path / "swapped", "test/psnr") == pytest.approx(
        last_value(tmp_path / "test", "test/psnr"), 1e-3
    )


def test_a_saved_config_repeats_its_run_in_a_new_folder(cli, tiny, tmp_path):
    cli("fit", *tiny)
    [first] = tmp_path.glob("runs/*/fit-1")
    cli("fit", "--config", first / "config.yaml")
    weights = [read_checkpoint(first.with_name(name) / "last.ckpt").weights for name in ("fit-1", "fit-2")]
    torch.testing.assert_close(*weights, rtol=0, atol=0)


def test_weights_alone_start_a_second_stage_with_a_new_denoiser_and_frozen_parts(cli, tiny, tmp_path):
    cli("fit", *tiny, "--model.denoiser=null", "--run_dir", tmp_path / "first")
    cli("export", tmp_path / "first/last.ckpt", tmp_path / "first.safetensors")
    start = ["--ckpt_path", tmp_path / "first.safetensors"]
    cli("fit", *tiny, *start, "--model.lr_scales.generator=0", "--run_dir", tmp_path / "second")
    first, second = (read_checkpoint(tmp_path / name / "last.ckpt").weights for name in ("first", "second"))
    changed = {key.split(".")[0] for key in first if not torch.equal(first[key], second[key])}
    assert changed == {"prior"}
    assert second["denoiser.out.weight"].any()
    assert "do not fit" in cli("test", *tiny, *start, status=1).err


@pytest.mark.parametrize(
    ("fault", "message"), [("zero / zero", "the loss (bad) is not finite at step 4"), ("zero.sqrt()", "the gradient")]
)
def test_a_non_finite_step_stops_the_run_and_keeps_the_last_good_checkpoint(cli, tiny, tmp_path, fault, message):
    (tmp_path / "faulty.py").write_text(FAULTY_LOSS.format(fault=fault))
    loss = f"--model.losses.bad={tmp_path / 'faulty.py'}:Faulty"
    err = cli("fit", *tiny, loss, "--run_dir", tmp_path / "run", status=1).err
    assert message in err
    assert str(tmp_path / "run/last.ckpt") in err
    kept = read_checkpoint(tmp_path / "run/last.ckpt")
    assert kept.steps == 2
    assert all(tensor.isfinite().all() for tensor in kept.weights.values())


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--model.generator=WaveletBasis"], "Did you mean 'WaveletBases'? Choose from:"),
        (["--model.generator.sise=3"], "'sise'. Did you mean 'size'"),
        (["--model.generator.wavelet=harr"], "unknown wavelet 'harr'"),
        (["--model.prior.width=4"], "must equal"),
        (["--model.losses.smoth=null"], "'smoth'"),
        (["--model.losses=null"], "at least one loss"),
        (["--model.generator=ExposureBases"], "needs the generator's 'clip' features"),
        (["--model.lr_scales.base=2"], "Did you mean 'bases'"),
        (["--modle.lr=1"], "Did you mean 'model'"),
        (["--trainer.max_step=1"], "Did you mean 'max_steps'"),
        (["--trainer.max_steps=many"], "max_steps"),
        (["--data.root=nowhere"], "there is no folder nowhere"),
        (["--data=LOL"], "add --data.root"),
        (["--data.crop"], "--data.crop needs a value"),
        (["--config", "wavelut/dmeo"], "Did you mean 'wavelut/demo'"),
        (["--model.optimizer=RMSProb"], "Did you mean 'RMSprop'"),
        (["--model.optimizer=SGD", "--model.optimizer.momentun=0.9"], "Did you mean 'momentum'"),
        (["--model.scheduler=StepLR"], "step_size"),
        (["--trainer.accelerator=mps"], "lutbench runs on cpu, cuda"),
        (["--ckpt_path", "missing.ckpt"], "there is no checkpoint file missing.ckpt"),
    ],
)
def test_bad_input_gives_one_message_before_anything_is_written(cli, tiny, tmp_path, flags, message):
    err = cli("fit", *tiny, *flags, status=1).err
    assert message in err
    assert err.count("lutbench: error:") == 1
    assert not (tmp_path / "runs").exists()


def test_an_untrained_model_is_not_tested(cli, tiny):
    assert "needs a --ckpt_path" in cli("test", *tiny, status=1).err


def lutbench(*args, **environment):
    command = [sys.executable, "-m", "lutbench", *map(str, args)]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_two_processes_train_and_score_as_one_does(cli, tiny, tmp_path):
    # Three test clips and one validation clip do not divide between two processes.
    tiny += ["--test_after_fit=true", "--trainer.precision=32", "--model.generator.dropout=0"]
    tiny += ["--model.prior.fusion.dropout=0", "--model.losses.fourier=null", "--model.losses.monotone=null"]
    out = lutbench("fit", *tiny, "--trainer.devices=2", "--data.batch_size=1", OMP_NUM_THREADS="1")
    [folder] = tmp_path.glob("runs/*/*")
    assert out.count("Test on") == 1
    cli("test", "--ckpt_path", folder / "best.ckpt", "--run_dir", tmp_path / "scored")
    cli("fit", *tiny, "--run_dir", tmp_path / "trained")
    two, scored, trained = (
        json.loads((path / "result.json").read_text()) for path in (folder, tmp_path / "scored", tmp_path / "trained")
    )
    assert two["scores"] == pytest.approx(scored["scores"], abs=1e-4)
    assert two["scores"] == pytest.approx(trained["scores"], abs=0.01)


def test_the_cosine_matches_torch_and_restarts():
    optimiser = torch.optim.SGD([torch.zeros(1, requires_grad=True)], lr=1)
    reference = torch.optim.lr_scheduler.CosineAnnealingWarmRestarts(optimiser, T_0=4, T_mult=2, eta_min=0.1)
    for step in range(12):
        assert math.isclose(cosine(step, [4, 8], 0.1), reference.get_last_lr()[0])
        optimiser.step()
        reference.step()


def test_testing_on_validation_data_says_so_and_never_reads_the_test_set(cli, tiny, pairs, tmp_path):
    shutil.copytree(pairs / "train", tmp_path / "data/train")
    options = (
        "--data.test_on=validation",
        "--test_after_fit=true",
        "--trainer.precision=32",
        f"--data.root={tmp_path / 'data'}",
    )
    said = cli("fit", *tiny, *options, "--run_dir", tmp_path / "run").out
    result = json.loads((tmp_path / "run/result.json").read_text())
    assert result["dataset"] == "data, validation"
    assert said.count(f"output {result['scores']['psnr']:.2f} dB") == 2


def test_averaged_weights_are_stored_with_the_true_clip_length(cli, tiny, pairs, tmp_path):
    data = ["--data=Darkened", f"--data.root={pairs / 'train/target'}", "--data.crop=16", "--data.batch_size=1"]
    options = "--data.clip_length=3", *(f"--trainer.callbacks.{flag}" for flag in ("use_buffers=true", "decay=0.9"))
    cli("fit", *tiny, *data, "--config=wavelut/averaged", *options, "--run_dir", tmp_path / "run")
    stored = read_checkpoint(tmp_path / "run/last.ckpt").weights
    latest = torch.load(tmp_path / "run/last.ckpt")["current_model_state"]
    assert not torch.equal(stored["generator.bases"], latest["network.generator.bases"])
    assert stored["clip_length"] == 3


def test_an_unseeded_test_writes_its_result_and_a_picture_for_every_clip(cli, pairs, tmp_path):
    for side in ("input", "target"):
        (tmp_path / "test" / side).mkdir(parents=True)
        for number, name in enumerate(["a b", "a_b"], 6):
            shutil.copy(pairs / "test" / side / f"{number}.png", tmp_path / "test" / side / f"{name}.png")
    model = "--model=LUTModule", "--model.generator=Identity", "--seed_everything=false"
    cli("test", *model, "--data=Paired", "--data.root", tmp_path, "--run_dir", tmp_path / "run")
    result = json.loads((tmp_path / "run/result.json").read_text())
    assert result["seed"] is None
    assert len({(tmp_path / "run" / name).read_bytes() for name in result["pictures"]}) == 2


def test_a_flag_drops_a_loss_that_only_the_checkpoint_has(cli, tiny, tmp_path):
    cli("fit", *tiny, "--model.losses.extra=MSE", "--trainer.max_steps=1", "--run_dir", tmp_path / "run")
    again = "fit", *tiny, "--ckpt_path", tmp_path / "run/best.ckpt", "--print_config"
    losses = yaml.safe_load(cli(*again, "--model.losses.extra=null").out)["model"]["init_args"]["losses"]
    assert losses["extra"] is None
    assert "Did you mean 'extra'" in cli(*again, "--model.losses.extar=null", status=1).err
