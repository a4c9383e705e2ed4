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
def tiny(pairs, tmp_path):
    """Arguments that train a very small WaveLUT on `pairs` for four steps, under `tmp_path`."""
    return [
        *("--config", "wavelut/demo", "--test_after_fit=false", "--data=Paired", f"--data.root={pairs}"),
        *("--data.batch_size=2", "--data.crop=16", "--model.denoiser.width=2", "--model.prior.width=2"),
        *("--model.generator.width=2", "--model.generator.size=5", "--model.generator.prior_size=3"),
        *("--trainer.max_steps=4", "--trainer.val_check_interval=2", "--trainer.log_every_n_steps=1"),
        *("--model.test_metrics=null", "--trainer.accelerator=cpu", f"--trainer.default_root_dir={tmp_path / 'runs'}"),
    ]
