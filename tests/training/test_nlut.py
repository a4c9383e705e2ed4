import json

import numpy as np
import pytest
import torch
import yaml

import lutbench
from lutbench import spec
from lutbench.data import ArrayFrames, Batch, Clip
from lutbench.losses import weigh
from lutbench.lut import LUT, read_lut
from lutbench.media import read_rgb, write_rgb
from lutbench.models import read_checkpoint
from lutbench.spec.configs import load_config
from lutbench.training import LUTModule
from tests.inference.looks import QUICK, TINY, photo


def test_the_papers_model_has_its_shapes_and_steps_at_batch_six():
    small_pictures = {"model.generator.side": 16}
    model = spec.build(load_config(["nlut/paper", "nlut/random-vgg", small_pictures])["model"], LUTModule)
    generator = model.network.generator
    convolutions = [(one.in_channels, one.out_channels) for one in generator.modules() if hasattr(one, "in_channels")]
    table4 = [(64, 64), (64, 256), (128, 128), (128, 256), (256, 256), (256, 256), (512, 512), (512, 256)]
    assert convolutions == [*table4, (1024, 512), (512, 1024), (1024, 512), (512, 2048)]
    assert [one.shape for one in generator.bases.parameters()] == [(2048, 3, 32, 32), (33, 32), (32, 33 * 33)]

    batch = Batch(torch.rand(6, 3, 1, 16, 16), style=torch.rand(6, 3, 16, 16) / 2)
    optimiser, totals = torch.optim.Adam(model.parameters(), model.lr, fused=True), []
    for _ in range(2):
        optimiser.zero_grad()
        totals.append(weigh(model.losses, model.record(batch))[0])
        totals[-1].backward()
        optimiser.step()
    assert totals[1] < totals[0]
    assert all(parameter.grad.any() for parameter in model.parameters())


@pytest.mark.parametrize("name", ["pure", "no-pretraining", "frozen-bases", "more-content"])
def test_each_ablation_fits_the_shipped_model(name):
    model = load_config([read_checkpoint("nlut/compact").config, f"nlut/{name}"])["model"]
    tuner = spec.resolve(model, LUTModule)["init_args"]["tuner"]
    assert tuner["class_path"] == "FineTuner"


@pytest.mark.parametrize("name", ["nlut/compact", "nlut/look"])
def test_the_shipped_weights_carry_their_config(name):
    stored = read_checkpoint(name).config["model"]
    assert spec.resolve(stored, LUTModule) == spec.resolve(load_config([name])["model"], LUTModule)


def test_pre_training_on_random_grades_learns_and_its_checkpoint_stylizes(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for index, name in enumerate(["astronaut", "chelsea", "coffee", "rocket"] * 2):
        write_rgb(f"photos/{index}.png", photo(name)[:, :: 1 if index < 4 else -1])
    for index, fade in enumerate([0.2, 0.25, 0.3]):
        LUT.from_table(fade + (1 - fade) * LUT.identity().to_table()).write(f"looks/{index}.cube")
    data = {"root": "photos", "looks": "looks", "held_looks": ["1"], "count": 2, "batch_size": 4}
    overlay = {"data": data, "model": {"warmup_steps": 0, "mode": "look"}, "test_after_fit": True}
    overlay["trainer"] = {"max_steps": 30, "val_check_interval": 30}
    (tmp_path / "tiny.yaml").write_text(yaml.safe_dump({"base": "nlut/look", **overlay}))
    cli("fit", "--config", "tiny.yaml", "--run_dir", "run")
    cli("stylize", "photos/1.png", "out.cube", "--style", "photos/2.png", "--ckpt_path", "run/best.ckpt")
    assert read_lut("out.cube").apply(np.zeros(3, np.float32)).min() > 0.04


def test_testing_scores_the_very_picture_that_stylize_makes(tmp_path):
    content, style = (np.pad(photo(name), [(12, 12), (0, 0), (0, 0)]) for name in ("chelsea", "coffee"))
    model = spec.build(load_config(["nlut/look", QUICK])["model"], LUTModule).eval()
    read_checkpoint("nlut/look").load_into(model.network)
    [scored] = model.process(Clip("barred", ArrayFrames(content[None]), style=ArrayFrames(style[None])))
    np.testing.assert_array_equal(scored, lutbench.stylize(content, style=style, config=[QUICK], device="cpu"))


def test_fit_then_test_then_stylize(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "photos").mkdir()
    for name in ("astronaut", "chelsea", "coffee", "rocket"):
        write_rgb(f"photos/{name}.png", photo(name))
    model = {
        "generator": TINY,
        "losses": {"palette": "Palette", "style": {"vgg": 16}, "content": {"vgg": 16}},
        "tuner": {"steps": 2, "side": 16, "losses": {"palette": "Palette", "style": None, "content": None}},
        "metrics": [{"class_path": "StyleLoss", "side": 16, "vgg_weights": "random"}],
        "lr": 3e-3,
    }
    trainer = {"max_steps": 3, "val_check_interval": 3}
    overlay = {"model": model, "data": {"side": 20, "crop": 16}, "trainer": trainer, "test_after_fit": True}
    (tmp_path / "tiny.yaml").write_text(yaml.safe_dump({"base": ["nlut/paper", "nlut/random-vgg"], **overlay}))
    cli("fit", "--config", "tiny.yaml", "--data.root", "photos", "--run_dir", "run")
    assert "style_loss" in json.dumps(json.loads((tmp_path / "run/result.json").read_text()))
    cli("stylize", "photos/chelsea.png", "out.png", "--style", "photos/rocket.png", "--ckpt_path", "run/best.ckpt")
    assert (read_rgb("out.png") != photo("chelsea")).mean() > 0.5


def test_mkl_is_scored_exactly_even_where_its_cube_is_steep():
    grey, style = photo("chelsea", 64)[..., [1, 1, 1]], photo("coffee", 64)
    model = spec.build(load_config(["nlut/mkl", {"model.metrics": ["PSNR"]}])["model"], LUTModule)
    [result] = model.process(Clip("grey", ArrayFrames(grey[None]), style=ArrayFrames(style[None])))
    # Greys lie on a line, so each channel of the result must rise with them.
    ordered = result.reshape(-1, 3)[grey[..., 0].ravel().argsort()].astype(int)
    assert np.diff(ordered, axis=0).min() >= 0 and np.ptp(ordered) > 100
