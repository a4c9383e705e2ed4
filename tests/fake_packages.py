"""Installed distributions for tests: a module and its metadata in a folder on `sys.path`."""

import importlib
import sys

import pytest

from lutbench import registry

LOSS = '''
from lutbench.losses import Loss

class {name}(Loss):
    """Pulls the output towards a level.

    Args:
        level: The level to aim at.
    """

    def __init__(self, weight=1.0, level=0.5):
        super().__init__(weight)
        self.level = level

    def forward(self, record):
        return (record.output - self.level).square().mean()
'''

GENERATOR = """
import torch
from lutbench.generators import Generator, Prediction, identity_table

class {name}(Generator):
    def __init__(self):
        super().__init__()
        self.table = torch.nn.Parameter(identity_table(2)[None])

    def forward(self, frames, style=None):
        return Prediction(self.table)
"""


class Site:
    def __init__(self, folder):
        self.folder = folder

    def install(self, package, code, **groups):
        """Each keyword is a kind, and its value the name of one class in `code`."""
        module = package.replace("-", "_")
        (self.folder / f"{module}.py").write_text(code)
        info = self.folder / f"{module}-1.2.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.2\n")
        sections = (f"[lutbench.{kind}]\n{name} = {module}:{name}\n" for kind, name in groups.items())
        (info / "entry_points.txt").write_text("".join(sections))
        self.refresh()

    def uninstall(self, package):
        (self.folder / f"{package.replace('-', '_')}-1.2.dist-info" / "entry_points.txt").unlink()
        self.refresh()

    def refresh(self):
        """Forget what a new process would not know."""
        for path in self.folder.glob("*.py"):
            sys.modules.pop(path.stem, None)
        importlib.invalidate_caches()
        # importlib.metadata keeps a folder's listing for as long as its time stamp stays the same.
        importlib.metadata.MetadataPathFinder().invalidate_caches()
        registry._installed.cache_clear()
        registry._warn_once.cache_clear()
        registry._RECALLED.clear()


@pytest.fixture
def site(tmp_path, monkeypatch):
    folder = tmp_path / "site"
    folder.mkdir()
    monkeypatch.syspath_prepend(folder)
    site = Site(folder)
    yield site
    site.refresh()
