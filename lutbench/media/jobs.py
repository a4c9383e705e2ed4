"""From INPUT and OUTPUT to pairs of files, with every check that needs no decoding."""

import logging
import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from lutbench.errors import LutbenchError, unknown
from lutbench.files import StrPath
from lutbench.media.images.folder import frame_files
from lutbench.media.images.stills import image_format
from lutbench.media.options import CODECS, Options
from lutbench.media.paths import VIDEO_CONTAINERS, existing_file, is_image, is_video, list_media

log = logging.getLogger(__name__)


class Job(NamedTuple):
    source: Path  # an image, a video or a folder of frames
    output: Path


def check_output(path: StrPath, overwrite: bool, protect: Iterable[StrPath] = ()) -> None:
    """Refuse to replace an input, or any file unless `overwrite` is set."""
    _check_outputs([Path(path)], overwrite, protect)


def _check_outputs(paths: Iterable[Path], overwrite: bool, protect: Iterable[StrPath]) -> None:
    inputs = {_identity(path) for path in map(Path, protect) if path.exists()}
    for path in paths:
        if path.is_dir():
            raise LutbenchError(f"{path} is a folder, not a file to write")
        if path.exists() and _identity(path) in inputs:
            raise LutbenchError(f"{path} is an input, and inputs are never replaced: choose another output")
        if path.exists() and not overwrite:
            raise LutbenchError(f"{path} exists: add --overwrite to replace it")
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise LutbenchError(f"{path}: cannot write there, as {folder} is not a writable folder")


def _identity(path: Path) -> object:
    """Equal for two names of one file: links, and other spellings on a disk that ignores case."""
    status = path.stat()
    return (status.st_dev, status.st_ino) if status.st_ino else path.resolve()


def list_jobs(source: StrPath, output: StrPath, options: Options, protect: Iterable[StrPath]) -> list[Job]:
    if "://" in os.fspath(output):
        raise LutbenchError(f"{output}: outputs are local files, not URLs")
    into_folder = Path(output).is_dir() or os.fspath(output).endswith(("/", os.sep))
    source, output = Path(source) if Path(source).is_dir() else existing_file(source), Path(output)
    if not source.is_dir():
        sources = [source]
        outputs = [output / _output_name(source, options) if into_folder else output]
        _check_kind(source, outputs[0], options)
        jobs = [Job(source, outputs[0])]
    elif options.frames:
        sources, jobs = frame_files(source), [Job(source, output)]
        if options.preview is None and (into_folder or not (is_video(output) or is_image(output))):
            outputs = [output / path.name for path in sources]
        else:
            outputs = [output]
            _check_kind(source, output, options)
    else:
        if not into_folder and (is_image(output) or is_video(output)):
            raise LutbenchError(f"{source} is a folder, so {output} must be one; --frames makes it one video")
        jobs = _folder_jobs(source, output, options)
        sources, outputs = [job.source for job in jobs], [job.output for job in jobs]
    _check_outputs(outputs, options.overwrite, [*sources, *protect])
    return jobs


def _folder_jobs(folder: Path, output: Path, options: Options) -> list[Job]:
    sources = list_media(folder)
    if not sources:
        raise LutbenchError(f"{folder}: no images or videos directly in this folder")
    listed = {*sources, output}
    if skipped := sorted(p.name for p in folder.iterdir() if p not in listed and not p.name.startswith(".")):
        more = f" and {len(skipped) - 3} more" if len(skipped) > 3 else ""
        log.info("%s: skipping %s%s (not images or videos)", folder, ", ".join(skipped[:3]), more)
    names = [_output_name(source, options) for source in sources]
    uses = Counter(name.casefold() for name in names)
    jobs = []
    for source, name in zip(sources, names, strict=True):
        if name != source.name and uses[name.casefold()] > 1:
            name = source.name + Path(name).suffix
        _check_kind(source, output / name, options)
        jobs.append(Job(source, output / name))
    return jobs


def _output_name(source: Path, options: Options) -> str:
    """The input's name, with another suffix only where its own cannot be written."""
    if is_image(source):
        return source.name
    if options.preview is not None:
        return f"{source.stem}.png"
    suffixes = CODECS[options.codec].suffixes if options.codec else tuple(VIDEO_CONTAINERS)
    return source.name if source.suffix.lower() in suffixes else source.stem + suffixes[0]


def _check_kind(source: Path, output: Path, options: Options) -> None:
    if source.is_file() and is_image(source):
        if is_video(output):
            raise LutbenchError(f"{source} is an image, so {output} must be one too")
        image_format(output)
    elif options.preview is not None:
        if not is_image(output):
            raise LutbenchError(f"--preview writes one image: name it like {output.stem}.png")
    elif is_image(output) and is_video(source):
        raise LutbenchError(f"{source} is a video and {output} an image: add --preview TIME for one frame")
    elif is_image(output) and source.is_file():
        image_format(source)
    elif output.suffix.lower() not in VIDEO_CONTAINERS:
        raise LutbenchError(f"{output}: {unknown('video type to write', output.suffix, VIDEO_CONTAINERS)}")
    else:
        options.codec_for(output)
