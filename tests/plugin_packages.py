"""Lets the tests, and the commands that they start, find the packages in plugins/ without installing them."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

WRITE_METADATA = "import sys, setuptools.build_meta as backend; backend.prepare_metadata_for_build_wheel(sys.argv[1])"


def pytest_load_initial_conftests(early_config):
    metadata = tempfile.TemporaryDirectory()
    early_config.add_cleanup(metadata.cleanup)
    paths = []
    for project in sorted(Path(__file__).parents[1].glob("plugins/*/pyproject.toml")):
        folder = tempfile.mkdtemp(dir=metadata.name)
        command = [sys.executable, "-c", WRITE_METADATA, folder]
        subprocess.run(command, cwd=project.parent, check=True, stdout=subprocess.DEVNULL)
        paths += [folder, str(project.parent / "src")]
    sys.path[:0] = paths
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [*paths, os.environ.get("PYTHONPATH")]))
