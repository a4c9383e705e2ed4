import json
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from lutbench.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared():
    """The folder of real photos, videos and LUT files, which is not part of the repository."""
    if not SHARED_DATA.is_dir():
        pytest.skip("needs the public test files in ../shared/data")
    return SHARED_DATA


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capfd):
    """Run a command through the real entry point, in this process so that imports are paid once."""

    def run(*args, status=0):
        capfd.readouterr()
        try:
            returned = main([str(arg) for arg in args])
        except SystemExit as stop:
            returned = stop.code or 0
        outcome = Outcome(returned, *capfd.readouterr())
        assert outcome.status == status, outcome.err
        return outcome

    return run


@pytest.fixture(scope="session")
def pairs(tmp_path_factory):
    """A small paired dataset of real photos and copies at a fifth of their brightness."""
    from lutbench.data.synthetic import sample_photo
    from lutbench.media import read_rgb, write_rgb

    root = tmp_path_factory.mktemp("data") / "pairs"
    photo = read_rgb(sample_photo("coffee.png"))[::2, ::2]
    for index, split in enumerate(["train"] * 6 + ["test"] * 3):
        target = photo[15 * index : 15 * index + 40, 25 * index : 25 * index + 56]
        for side, picture in (("input", target // 5), ("target", target)):
            (root / split / side).mkdir(parents=True, exist_ok=True)
            write_rgb(root / split / side / f"{index}.png", picture)
    return root


@pytest.fixture
def tiny(pairs, tmp_path, tmp_path_factory):
    """Arguments that train a very small WaveLUT on `pairs` for four steps, under `tmp_path`. Flags override them."""
    config = {
        "base": "wavelut/demo",
        "name": "wavelut/demo",
        "test_after_fit": False,
        "data": {"class_path": "Paired", "root": str(pairs), "batch_size": 2, "crop": 16},
        "model": {"denoiser.width": 2, "prior.width": 2, "test_metrics": None},
        "model.generator": {"width": 2, "size": 5, "prior_size": 3},
        "trainer": {"max_steps": 4, "val_check_interval": 2, "log_every_n_steps": 1, "accelerator": "cpu"},
        "trainer.default_root_dir": str(tmp_path / "runs"),
    }
    path = tmp_path_factory.mktemp("config") / "tiny.yaml"
    path.write_text(json.dumps(config))
    return ["--config", str(path)]
