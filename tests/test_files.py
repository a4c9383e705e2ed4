import os
import stat
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import pytest

from lutbench.errors import LutbenchError
from lutbench.files import atomic_output

resource = pytest.importorskip("resource", reason="needs POSIX limits and permissions")


@contextmanager
def write_limit(size):
    """As `ulimit -f`: no file can grow past `size` bytes, as on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def write(path, content=b"new"):
    with atomic_output(path) as partial:
        partial.write_bytes(content)


def test_a_writer_that_ignores_a_short_write_is_caught(tmp_path):
    write(tmp_path / "a.bin", b"old")
    with (
        pytest.raises(OSError, match=r"a\.bin"),
        write_limit(1000),
        atomic_output(tmp_path / "a.bin") as partial,
        partial.open("wb", buffering=0) as file,
        suppress(OSError),
    ):
        file.write(bytes(2000))
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o664, 0o444])
def test_a_replaced_file_keeps_its_permissions(mode, tmp_path):
    write(tmp_path / "a.bin", b"old")
    (tmp_path / "a.bin").chmod(mode)
    with atomic_output(tmp_path / "a.bin") as partial:
        partial.write_bytes(b"new")
        assert not partial.stat().st_mode & stat.S_IROTH & ~mode
    assert (tmp_path / "a.bin").read_bytes() == b"new"
    assert stat.S_IMODE((tmp_path / "a.bin").stat().st_mode) == mode


def test_a_killed_writers_file_is_cleared_and_a_living_ones_is_not(tmp_path):
    script = (
        "import os, sys; from lutbench.files import atomic_output\n"
        "with atomic_output(sys.argv[1]) as partial: partial.write_text('half'); os._exit(1)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "killed.mp4"], check=False)
    [left] = tmp_path.iterdir()
    with atomic_output(tmp_path / "slow.mp4") as partial:
        partial.write_text("half")
        write(tmp_path / "quick.png")
    assert not left.exists()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["quick.png", "slow.mp4"]


def test_another_machines_file_is_cleared_only_after_a_day(tmp_path):
    old, recent = (tmp_path / f".partial-{digit * 12}-00000000-999999999.mp4" for digit in "01")
    users_own = tmp_path / ".partial-notes.txt"
    for path, hours in ((old, 25), (recent, 1), (users_own, 25)):
        path.touch()
        os.utime(path, (time.time() - 3600 * hours,) * 2)
    write(tmp_path / "a.bin")
    assert set(tmp_path.iterdir()) == {recent, users_own, tmp_path / "a.bin"}


def test_a_pipe_is_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe.csv")
    with pytest.raises(LutbenchError, match="not a file"):
        write(tmp_path / "pipe.csv")
