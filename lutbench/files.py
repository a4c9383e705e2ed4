"""Writing a file whole or not at all."""

import os
import platform
import re
import stat
import time
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from lutbench.errors import LutbenchError

StrPath = str | os.PathLike[str]

# A process id means something only on one machine and, on Linux, in one container.
_MACHINE = f"{zlib.crc32(os.fsencode(platform.node() + Path(os.path.realpath('/proc/self/ns/pid')).name)):08x}"
_PARTIAL = re.compile(r"\.partial-[0-9a-f]{12}(?:-(?P<machine>[0-9a-f]{8})-(?P<pid>\d{1,9}))?(?:\.\w+)?")
_ABANDONED_AFTER = 24 * 3600  # seconds without a write
_writes_until_clearing: Counter[Path] = Counter()


@contextmanager
def atomic_output(path: StrPath) -> Iterator[Path]:
    """Give a hidden path beside `path`, with the same suffix, that replaces `path` once it is whole on the disk.

    Close the file inside the block. A replaced file's permissions are kept. If anything fails, `path` is untouched.
    """
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    older = path.stat() if path.exists() else None
    if older and not stat.S_ISREG(older.st_mode):
        raise LutbenchError(f"{path} is a folder, a pipe or a device, not a file to write")
    _clear_abandoned(path.parent)
    partial = path.with_name(f".partial-{os.urandom(6).hex()}-{_MACHINE}-{os.getpid()}{path.suffix}")
    try:
        if older and not older.st_mode & stat.S_IROTH:
            partial.touch(0o600)  # private while it is written, too
        yield partial
        _confirm_whole(partial)
        if older:
            _copy_permissions(older, partial)
        partial.replace(path)
    except OSError as error:
        if error.errno and (error.filename is None or partial.name in str(error.filename)):
            raise OSError(error.errno, os.strerror(error.errno), str(path)) from error
        raise
    finally:
        partial.unlink(missing_ok=True)


def write_file(path: StrPath, content: str | bytes) -> None:
    """Write bytes, or text as UTF-8, whole or not at all."""
    with atomic_output(path) as partial:
        partial.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)


def _confirm_whole(partial: Path) -> None:
    """Some libraries ignore a write that the disk cut short. A file that was cut cannot take one more byte."""
    with partial.open("r+b", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        file.write(b"\0")
        file.truncate(size)
        os.fsync(file.fileno())  # network disks report a lack of room only now


def _copy_permissions(older: os.stat_result, partial: Path) -> None:
    """As far as this user and this disk allow: only root gives files away, and memory cards have no permissions."""
    if hasattr(os, "chown"):
        for owner, group in ((-1, older.st_gid), (older.st_uid, -1)):
            with suppress(OSError):
                os.chown(partial, owner, group)
    with suppress(OSError):
        partial.chmod(older.st_mode & 0o777)


def _clear_abandoned(folder: Path) -> None:
    """Delete what killed processes left. A large folder is listed seldom, so that filling it takes linear time."""
    _writes_until_clearing[folder] -= 1
    if _writes_until_clearing[folder] > 0:
        return
    with suppress(OSError):
        entries = list(os.scandir(folder))
        _writes_until_clearing[folder] = len(entries) // 100
        for entry in entries:
            with suppress(OSError):
                if (name := _PARTIAL.fullmatch(entry.name)) and _is_abandoned(name, entry.stat().st_mtime):
                    Path(entry).unlink()


def _is_abandoned(name: re.Match[str], last_write: float) -> bool:
    if name["machine"] == _MACHINE and os.name == "posix":
        try:
            os.kill(int(name["pid"]), 0)  # sends nothing; only asks whether the process exists
        except ProcessLookupError:
            return True
        return False
    return time.time() - last_write > _ABANDONED_AFTER
