"""Follow docs/write-a-plugin.md in an empty folder: its files as they stand, its commands on a tiny budget."""
# ruff: noqa: F811

import json
import os
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from lutbench import registry, spec, testing
from lutbench.generators import Generator
from lutbench.inference.tuning import Tuner
from lutbench.spec.classes import find_class
from lutbench.training import LUTModule
from tests.fake_packages import site  # noqa: F401

DOCS = Path(__file__).parents[1] / "docs"
REFERENCE = sorted(DOCS.glob("plugins/*.md"))
GUIDE = (DOCS / "write-a-plugin.md").read_text("utf-8")
BLOCKS = re.findall(r"```(\w+)\n(.*?)```", GUIDE, re.DOTALL)
FILES = dict(text.removeprefix("# ").split("\n", 1) for language, text in BLOCKS if language != "sh")
COMMANDS = [shlex.split(line) for language, text in BLOCKS if language == "sh" for line in text.splitlines()]
BRIEFLY = ["--trainer.max_steps=2", "--data.variants=1", "--data.test_variants=1", "--data.clip_length=1"]


def test_the_plugin_and_its_sweep_take_under_30_lines():
    assert sum(len(text.splitlines()) for name, text in FILES.items() if not name.startswith("test_")) < 30


def test_the_guide(cli, site, tmp_path, monkeypatch):
    pytest.importorskip("pip", reason="the guide installs its package with pip")
    folder = tmp_path / "new"
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("PYTHONPATH", str(site.folder), prepend=os.pathsep)
    for name, text in FILES.items():
        if not name.startswith("test_"):
            (folder / name).write_text(text)

    printed = {}
    for program, command, *args in COMMANDS:
        if program == "pip":
            aside = ["--quiet", "--no-index", "--no-build-isolation", "--target", str(site.folder)]
            subprocess.run([sys.executable, "-m", "pip", command, *aside, args[-1]], check=True)
            site.refresh()
        elif command == "sweep":  # It starts processes of its own.
            subprocess.run([sys.executable, "-m", "lutbench", command, *args, *BRIEFLY], check=True)
        else:
            printed[command] = cli(command, *args, *(BRIEFLY if command == "fit" else [])).out

    assert "floor: float = 0.25" in printed["plugins"]
    assert "shadow loss" in printed["leaderboard"] and "default" in printed["leaderboard"]
    results = [json.loads(path.read_text()) for path in folder.glob("runs/shadows/**/result.json")]
    assert {result["name"]: result["plugins"].get("shadow-loss") for result in results} == {
        "default": None,
        "shadow loss": "0.1",
    }
    assert "PSNR" in printed["test"]

    (folder / "test_shadow_loss.py").write_text(FILES["test_shadow_loss.py"])
    runpy.run_path("test_shadow_loss.py")["test_contract"]()


@pytest.mark.parametrize(
    "page", [page for page in REFERENCE if "```python" in page.read_text("utf-8")], ids=lambda page: page.stem
)
def test_reference_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("lutbench.spec.classes._FILES", {})  # Or later tests' workers would run the example again.
    code = "\n\n".join(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL))
    Path("example.py").write_text(code)
    name = "example.py:" + re.search(r"class (\w+)", code)[1]
    # Importing an example runs the check at its end. Tuners and models need parts to be checked with.
    if page.stem == "tuners":
        tuner = spec.build({"class_path": name, "losses": {"palette": "Palette"}, "steps": 2}, Tuner)
        testing.check_tuner(tuner, spec.build("MKL", Generator))
    elif page.stem == "models":
        parts = {"generator": "MKL", "denoiser": "DDFN", "losses": {"pixel": "MSE"}}
        model = spec.build({"class_path": name, **parts, "decay": 0.5}, LUTModule)
        assert model.configure_optimizers().param_groups[0]["weight_decay"] == 0.5
        model = spec.build({"class_path": "example.py:TwoRates", **parts, "generator": "MeteredLUT"}, LUTModule)
        assert [type(one).__name__ for one in model.configure_optimizers()] == ["Adam", "SGD"]
    else:
        assert "\ncheck_" in code
        find_class(name, registry.base_class(page.stem))


def test_every_kind_has_a_reference_page():
    assert {page.stem for page in REFERENCE} == {*registry.KINDS, "index", "testing"}
