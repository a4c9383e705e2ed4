"""Run something that writes files as the disk fills up."""

import io
from contextlib import redirect_stderr, redirect_stdout

import numpy as np

from lutbench.cli import main
from tests.test_files import write_limit


def assert_survives_full_disks(action, paths):
    """With room for 10 sizes short of the largest file, a command or a function fails and no file is left cut."""
    whole = {path: path.read_bytes() for path in paths}
    listing = set(paths[0].parent.iterdir())
    for size in np.linspace(0, max(map(len, whole.values())) - 1, 10).astype(int).tolist():
        for path in paths:
            path.write_bytes(b"older")
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as said, write_limit(size):
            status = action() if callable(action) else main([str(word) for word in action])
        assert status == 1
        assert "too large" in said.getvalue()
        for path, content in whole.items():
            assert path.read_bytes() in (b"older", content if len(content) <= size else None)
        assert set(paths[0].parent.iterdir()) == listing
