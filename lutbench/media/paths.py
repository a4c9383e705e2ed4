"""Finding media files."""

import os
import re
from pathlib import Path

from lutbench.errors import LutbenchError
from lutbench.files import StrPath

IMAGE_FORMATS = {
    ".png": "PNG",
    ".jpg": "JPEG",
    ".jpeg": "JPEG",
    ".webp": "WEBP",
    ".tif": "TIFF",
    ".tiff": "TIFF",
    ".heic": "HEIF",
    ".heif": "HEIF",
    ".hif": "HEIF",
    ".avif": "AVIF",
    ".bmp": "BMP",
}
VIDEO_CONTAINERS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska", ".webm": "webm"}
_READ_ONLY_VIDEO = ".3gp .asf .avi .dv .flv .gif .ivf .m2ts .mpeg .mpg .mts .mxf .nut .ogv .ts .vob .wmv .y4m"
VIDEO_SUFFIXES = frozenset([*VIDEO_CONTAINERS, *_READ_ONLY_VIDEO.split()])


def is_image(path: StrPath) -> bool:
    return Path(path).suffix.lower() in IMAGE_FORMATS


def is_video(path: StrPath) -> bool:
    return Path(path).suffix.lower() in VIDEO_SUFFIXES


def natural_key(name: StrPath) -> tuple[list[str | int], str]:
    """A sort key that puts frame2 before frame10."""
    text = os.fspath(name)
    parts = re.split(r"(\d+)", text.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], text


def list_media(folder: StrPath) -> list[Path]:
    """The images and videos directly in a folder, in natural order, without hidden files."""
    folder = Path(folder)
    if not folder.is_dir():
        raise LutbenchError(f"{folder}: no such folder")
    found = (path for path in folder.iterdir() if is_image(path) or is_video(path))
    visible = (path for path in found if not path.name.startswith(".") and not path.is_dir())
    return sorted(visible, key=lambda path: natural_key(path.name))


def existing_file(path: StrPath) -> Path:
    """`path`, once it is known to be a regular file with something in it."""
    if not Path(path).is_file():
        if "://" in os.fspath(path):
            raise LutbenchError(f"{path}: inputs are local files, not URLs")
        if Path(path).is_symlink() and not Path(path).exists():
            raise LutbenchError(f"{path}: a link to {Path(path).readlink()}, which does not exist")
        raise LutbenchError(f"{path}: {'not a file' if Path(path).exists() else 'no such file'}")
    if Path(path).stat().st_size == 0:
        raise LutbenchError(f"{path}: the file is empty")
    return Path(path)
