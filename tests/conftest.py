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
