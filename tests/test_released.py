"""Files that the first release wrote still open, and give the same numbers."""

import json
import shutil

import numpy as np
import pytest
import torch

from lutbench.assets import ASSETS
from lutbench.media import read_rgb, write_rgb
from lutbench.models import load_network, read_checkpoint


@pytest.fixture(scope="module")
def released(shared):
    folder = shared.parent / "released" / "version-1"
    if not folder.is_dir():
        pytest.skip("needs the released files in ../shared/released")
    return folder


@pytest.fixture(scope="module")
def expected(released):
    with np.load(released / "expected.npz") as arrays:
        return {name: torch.from_numpy(array).float() for name, array in arrays.items()}


def picture(path, frames):
    write_rgb(path, (frames.reshape(3, *frames.shape[-2:]).permute(1, 2, 0) * 255).round().byte().numpy())
    return path


def need_vgg():
    if not ASSETS["vgg16"].find():
        pytest.skip("needs VGG-16, which `lutbench fetch` downloads")


@pytest.mark.parametrize("name", ["wavelut.ckpt", "wavelut-fast.safetensors", "nlut-compact.safetensors"])
def test_weights_give_the_released_output(released, expected, name):
    if "nlut" in name:
        need_vgg()
        inputs = expected["content"], expected["style"]
    else:
        inputs = (expected["dark"].repeat(1, 1, 3 if name == "wavelut.ckpt" else 1, 1, 1),)
    with torch.no_grad():
        output = load_network(released / name).eval()(*inputs)
    torch.testing.assert_close(output, expected[name], atol=2e-3, rtol=0)


@pytest.mark.parametrize("name", ["wavelut.ckpt", "wavelut-fast.safetensors"])
def test_weights_enhance(cli, released, expected, tmp_path, name):
    dark = picture(tmp_path / "dark.png", expected["dark"])
    cli("enhance", dark, tmp_path / "bright.png", "--ckpt_path", released / name)
    assert read_rgb(tmp_path / "bright.png").mean() > 1.2 * read_rgb(dark).mean()


def test_weights_stylize(cli, released, expected, tmp_path):
    need_vgg()
    content, style = (picture(tmp_path / f"{name}.png", expected[name]) for name in ("content", "style"))
    weights = released / "nlut-compact.safetensors"
    cli("stylize", content, tmp_path / "out.png", "--style", style, "--ckpt_path", weights, "--steps=2")
    before, after, aim = (read_rgb(path).mean((0, 1)) for path in (content, tmp_path / "out.png", style))
    assert np.abs(after - aim).sum() < np.abs(before - aim).sum()


def test_the_checkpoint_tests_to_the_released_scores(cli, released, tmp_path):
    cli("test", "--ckpt_path", released / "wavelut.ckpt", "--model.test_metrics=[PSNR, SSIM]", "--run_dir", tmp_path)
    old, new = (json.loads((folder / "result.json").read_text()) for folder in (released, tmp_path))
    assert new["scores"] == pytest.approx({key: old["scores"][key] for key in ("psnr", "ssim")}, abs=0.01)
    assert new["steps"] == 20


def test_the_run_resumes_in_its_folder(cli, released, tmp_path):
    shutil.copyfile(released / "wavelut.ckpt", tmp_path / "last.ckpt")
    longer = "--trainer.max_steps=21", "--test_after_fit=false"
    cli("fit", "--config", released / "config.yaml", "--run_dir", tmp_path, *longer)
    before, after = read_checkpoint(released / "wavelut.ckpt"), read_checkpoint(tmp_path / "last.ckpt")
    assert after.steps == 21
    torch.testing.assert_close(after.weights, before.weights, atol=0.01, rtol=0)


def test_the_sweep_is_planned(cli, released, tmp_path):
    out = cli("sweep", released / "sweep.yaml", "--dry_run", "--trainer.default_root_dir", tmp_path).out
    assert "full, seed 0" in out
    assert "static fusion, seed 0" in out


def test_the_result_makes_a_leaderboard(cli, released, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copyfile(released / "result.json", "result.json")
    assert "10.72" in cli("leaderboard", "result.json").out
