import json

import pytest
import yaml

from lutbench.cli import main
from lutbench.media import read_rgb
from lutbench.models import read_checkpoint

METHODS = {"3dlut": 593_516, "adaint": 619_724, "seplut": 119_791, "clut": 292_541}


def fit(config, root, folder, *flags):
    where = ["--data.root", str(root), "--run_dir", str(folder)]
    assert main(["fit", "--config", config, *where, "--test_after_fit=true", "--trainer.max_steps=3", *flags]) == 0
    return json.loads((folder / "result.json").read_text())


@pytest.mark.parametrize(("method", "parameters"), METHODS.items())
def test_published_configs_train_and_enhance(method, parameters, fivek, tmp_path):
    result = fit(f"classics/{method}", fivek, tmp_path / "run")
    assert (result["steps"], result["parameters"]) == (3, parameters)
    assert "lutbench-classics" in result["plugins"]
    photo, output = fivek / "input/JPG/480p/a0005.jpg", tmp_path / "enhanced.png"
    assert main(["enhance", str(photo), str(output), "--ckpt_path", str(tmp_path / "run/best.ckpt")]) == 0
    assert read_rgb(output).shape == read_rgb(photo).shape


@pytest.mark.parametrize("config", [*(f"classics/lol/{method}" for method in METHODS), "fastllve/lol"])
def test_lol_configs_train_at_the_ablations_budget(config, lol, tmp_path, capsys):
    budgets = []
    for name in (config, "wavelut/ablation"):
        assert main(["fit", "--config", name, "--data.root", str(lol), "--print_config"]) == 0
        printed = yaml.safe_load(capsys.readouterr().out)
        budgets.append((printed["data"], printed["trainer"]))
    assert budgets[0] == budgets[1]
    assert fit(config, lol, tmp_path / "run", "--data.batch_size=2")["steps"] == 3


@pytest.mark.parametrize(("frozen", "moved"), [(3, False), (2, True)])
def test_adaints_grid_waits_for_its_step(frozen, moved, lol, tmp_path):
    flags = [f"--model.frozen_steps.intervals={frozen}", "--data.batch_size=1"]
    fit("classics/lol/adaint", lol, tmp_path / "run", *flags)
    weights = read_checkpoint(tmp_path / "run/last.ckpt").weights
    assert weights["generator.intervals.weight"].any() == moved
    assert weights["generator.bases"][1].any()
