# ruff: noqa: F811
import json
import shutil

import pytest
import torch
import yaml

from lutbench.media import read_rgb
from lutbench.testing import write_pairs
from tests.fake_packages import GENERATOR, LOSS, site  # noqa: F401

LEAVES_A_MARK = "open('ran', 'w').close()\n"


@pytest.fixture
def fit(cli, tmp_path, monkeypatch):
    """Train two steps in a new working folder, and return the checkpoint."""
    monkeypatch.chdir(tmp_path)
    for seed, part in enumerate(["train", "test"]):
        folder = tmp_path / "pairs" / part
        write_pairs(folder / "input", folder / "target", ["1.png", "2.png"], (16, 16), seed)

    def run(generator, loss="MSE"):
        config = {
            "model": {"class_path": "LUTModule", "generator": generator, "losses": {"pixel": loss}},
            "data": {"class_path": "Paired", "root": str(tmp_path / "pairs"), "batch_size": 1},
            "trainer": {"max_steps": 2},
        }
        (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
        cli("fit", "--config", "config.yaml", "--run_dir", "run", "--test_after_fit", "true")
        return tmp_path / "run" / "best.ckpt"

    return run


def uses(checkpoint):
    return [
        ("test", "--ckpt_path", checkpoint),
        ("enhance", checkpoint.parents[1] / "pairs/test/input/1.png", "out.png", "--ckpt_path", checkpoint),
    ]


def test_the_list_shows_each_fault_beside_the_working_plugins(cli, site):
    site.install("bad-pack", "import no_such_library", losses="Bad")
    site.install("odd-pack", "class Odd: pass", losses="Odd")
    site.install("rival-pack", LOSS.format(name="MSE"), losses="MSE")
    site.install("good-pack", LOSS.format(name="Good"), losses="Good", loss="Stray")
    listed = cli("plugins", "losses")
    rows = {tuple(line.split()[:2]): line for line in listed.out.splitlines()}
    assert "BROKEN" in rows["Bad", "bad-pack"] and "no_such_library" in rows["Bad", "bad-pack"]
    assert "not a subclass" in rows["Odd", "odd-pack"]
    assert "DUPLICATE NAME, also in lutbench" in rows["MSE", "rival-pack"]
    assert rows["Good", "good-pack"].endswith("Pulls the output towards a level.")
    assert "'Stray' from package good-pack" in listed.err and "Did you mean 'lutbench.losses'" in listed.err
    assert "package bad-pack is broken" in cli("plugins", "Bad", status=1).err


def test_one_plugins_arguments(cli, site):
    site.install("good-pack", LOSS.format(name="Good"), losses="Good")
    shown = cli("plugins", "Good").out
    assert "loss from good-pack 1.2" in shown
    assert "level: float = 0.5\n      The level to aim at." in shown
    assert "Multiplies this term" in shown
    assert "Did you mean 'Good'" in cli("plugins", "good", status=1).err


def test_configs_are_listed(cli):
    assert {"wavelut/demo", "fastllve/paper"} <= set(cli("plugins", "configs").out.split())


def test_results_name_the_packages_that_were_used(fit, site):
    site.install("bad-pack", "raise SystemExit", generators="Bad", losses="Bad", metrics="Bad")
    site.install("rival-pack", LOSS.format(name="MSE"), losses="MSE")
    site.install("table-pack", GENERATOR.format(name="Table"), generators="Table")
    plugins = json.loads(fit("Table").with_name("result.json").read_text())["plugins"]
    assert plugins.keys() == {"lutbench", "table-pack"} and plugins["table-pack"] == "1.2"


def test_a_checkpoint_names_its_missing_plugin_and_package(cli, fit, site):
    site.install("table-pack", GENERATOR.format(name="Table"), generators="Table")
    checkpoint = fit("Table")
    site.uninstall("table-pack")
    for command in uses(checkpoint):
        assert "needs the generator plugin 'Table' from package table-pack 1.2" in cli(*command, status=1).err


def test_enhancing_does_without_the_losses_package(cli, fit, site, tmp_path):
    site.install("table-pack", GENERATOR.format(name="Table"), generators="Table")
    site.install("loss-pack", LOSS.format(name="Level"), losses="Level")
    checkpoint = fit("Table", "Level")
    site.uninstall("loss-pack")
    cli(*uses(checkpoint)[1])
    assert (tmp_path / "out.png").is_file()


def test_a_generator_without_weights_is_a_stylize_method(cli, site, tmp_path):
    code = GENERATOR.format(name="Negative").replace("torch.nn.Parameter(", "(1 - ")
    site.install("negative-pack", code, generators="Negative")
    write_pairs(tmp_path / "dark", tmp_path / "bright", ["1.png"])
    photo, output = tmp_path / "dark/1.png", tmp_path / "out.png"
    cli("stylize", photo, output, "--style", tmp_path / "bright/1.png", "--method", "Negative")
    assert abs(255 - read_rgb(photo).astype(int) - read_rgb(output)).max() <= 1


def test_a_local_class_trains_and_its_checkpoint_needs_trust(cli, fit, tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(GENERATOR.format(name="Mine"))
    checkpoint = fit("mine.py:Mine")
    elsewhere = tmp_path / "elsewhere"
    elsewhere.mkdir()
    monkeypatch.chdir(elsewhere)
    (elsewhere / "mine.py").write_text(LEAVES_A_MARK)
    for command in uses(checkpoint):
        assert "add: --trust mine.py" in cli(*command, status=1).err
        cli(*command, "--trust", "../mine.py")
    assert not (elsewhere / "ran").exists()


def test_a_checkpoint_imports_nothing_that_the_user_did_not_name(cli, fit, site, tmp_path):
    site.install("table-pack", GENERATOR.format(name="Table"), generators="Table")
    (site.folder / "unasked.py").write_text(LEAVES_A_MARK)
    shutil.copy(site.folder / "unasked.py", tmp_path)
    checkpoint = fit("Table")
    content = torch.load(checkpoint, weights_only=True)
    for name in ("unasked.Table", "unasked:Table", "unasked.py:Table"):
        content["lutbench"]["config"]["model"]["init_args"]["generator"]["class_path"] = name
        torch.save(content, checkpoint)
        test, enhance = uses(checkpoint)
        for command in (test, enhance, (*test, "--name", "unasked"), (*test, "--trust", "other.py")):
            assert "not a registered plugin" in cli(*command, status=1).err
    assert not (tmp_path / "ran").exists()
