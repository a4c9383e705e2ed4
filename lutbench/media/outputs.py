"""What is already at an output's path, and whether it may be replaced."""

import logging
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from lutbench.errors import LutbenchError
from lutbench.files import StrPath
from lutbench.media.opening import open_frames
from lutbench.media.options import PIPE

log = logging.getLogger(__name__)


def check_output(path: StrPath, overwrite: bool, protect: Iterable[StrPath] = ()) -> None:
    """Refuse to replace an input, or any file unless `overwrite` is set."""
    check_outputs([Path(path)], overwrite, protect)


def check_outputs(paths: Iterable[Path], overwrite: bool, protect: Iterable[StrPath], hint: str = "") -> None:
    inputs = {_identity(path) for path in map(Path, protect) if path.exists()}
    for path in paths:
        if path.is_dir():
            raise LutbenchError(f"{path} is a folder, not a file to write")
        if path.exists() and not path.is_file():
            raise LutbenchError(f"{path} is a pipe or a device, not a file to write")
        if path.exists() and _identity(path) in inputs:
            raise LutbenchError(f"{path} is an input, and inputs are never replaced: choose another output")
        if os.path.lexists(path) and not overwrite:
            raise LutbenchError(f"{path} exists: add --overwrite to replace it{hint}")
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise LutbenchError(f"{path}: cannot write there, as {folder} is not a writable folder")


def _identity(path: Path) -> object:
    """Equal for two names of one file: links, and other spellings on a disk that ignores case."""
    status = path.stat()
    return (status.st_dev, status.st_ino) if status.st_ino else path.resolve()


def is_whole(output: Path) -> bool:
    """Whether an output is there and reads to its end. lutbench leaves no cut file, but a copy or a crash can."""
    if output == PIPE or not output.is_file():
        return False
    try:
        frames = open_frames(output)
        return bool(len(frames) and frames.size)  # the first reads a video's packets, the second decodes an image
    except LutbenchError:
        log.warning("%s is damaged, and is written again", output)
        return False


def ignores_case(folder: Path) -> bool:
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.is_dir())
    with tempfile.NamedTemporaryFile(prefix=".case-", dir=nearest) as probe:
        return (nearest / Path(probe.name).name.upper()).exists()
