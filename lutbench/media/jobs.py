"""From INPUT and OUTPUT to pairs of files, with every check that needs no decoding."""

import itertools
import logging
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from lutbench.errors import LutbenchError, unknown
from lutbench.files import StrPath
from lutbench.media.images.folder import frame_files
from lutbench.media.images.writing import image_format
from lutbench.media.options import CODECS, PIPE, Options
from lutbench.media.outputs import check_output, check_outputs, ignores_case
from lutbench.media.paths import VIDEO_CONTAINERS, existing_file, is_image, is_video, list_media, natural_key

log = logging.getLogger(__name__)


class Job(NamedTuple):
    source: Path  # an image, a video or a folder of frames
    output: Path

    @property
    def is_photo(self) -> bool:
        return is_image(self.source) and not self.source.is_dir()


def is_folder(source: object) -> bool:
    """Whether an input, which may also be a picture in memory, is a folder."""
    return isinstance(source, str | os.PathLike) and os.fspath(source) != PIPE.name and Path(source).is_dir()


def writes_frame_files(job: Job, options: Options) -> bool:
    """Whether a folder of frames goes to another folder."""
    to_video = job.output == PIPE or (is_video(job.output) and not job.output.is_dir())
    return is_folder(job.source) and options.preview is None and not to_video


def some_of(names: Sequence[object]) -> str:
    return ", ".join(map(str, names[:3])) + (f" and {len(names) - 3} more" if len(names) > 3 else "")


def list_jobs(source: StrPath, output: StrPath, options: Options, protect: Iterable[StrPath]) -> list[Job]:
    if "://" in os.fspath(output):
        raise LutbenchError(f"{output}: outputs are local files, not URLs")
    if PIPE.name in (os.fspath(source), os.fspath(output)):
        return [_piped_job(source, output, options, protect)]
    into_folder = Path(output).is_dir() or os.fspath(output).endswith(("/", os.sep))
    source, output = Path(source) if Path(source).is_dir() else existing_file(source), Path(output)
    # Path drops the "./" that tells a file of this name from the pipe.
    source, output = (path.absolute() if path == PIPE else path for path in (source, output))
    if not source.is_dir():
        sources = [source]
        outputs = [output / _output_name(source, options) if into_folder else output]
        _check_kind(source, outputs[0], options)
        jobs = [Job(source, outputs[0])]
    elif options.frames:
        if options.recursive:
            raise LutbenchError("--frames takes the images of one folder as one clip: leave out --recursive")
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
    hint = ", or --resume to skip what is done" if len(outputs) > 1 else ""
    check_outputs(outputs, options.overwrite or options.resume, [*sources, *protect], hint)
    return jobs


def _piped_job(source: StrPath, output: StrPath, options: Options, protect: Iterable[StrPath]) -> Job:
    job = Job(Path(source), Path(output))
    if job.is_photo or (is_folder(source) and not options.frames):
        raise LutbenchError(f"{source} is not a video, and - writes only video: name an output")
    if job.output != PIPE:
        if os.fspath(output).endswith(("/", os.sep)) or job.output.is_dir():
            raise LutbenchError(f"{output} is a folder, and - has no name to give the file: name it")
        _check_kind(*job, options)
        check_output(job.output, options.overwrite or options.resume, protect)
    elif options.preview is not None:
        raise LutbenchError("--preview writes an image, and - writes only video: name an output")
    elif job.source != PIPE and not is_folder(source):
        existing_file(source)
    return job


def _folder_jobs(folder: Path, output: Path, options: Options) -> list[Job]:
    jobs: list[Job] = []
    skipped: list[Path] = []
    for inner, sources, others in _walk(folder, output, options.recursive):
        names = _output_names(sources, options)
        jobs += [Job(source, output / inner.relative_to(folder) / name) for source, name in names.items()]
        skipped += others
    hint = "; --recursive goes into subfolders" if not options.recursive and any(map(Path.is_dir, skipped)) else ""
    if not jobs:
        raise LutbenchError(f"{folder}: no images or videos {'in' if options.recursive else 'directly in'} it{hint}")
    if skipped:
        names_skipped = sorted(path.relative_to(folder) for path in skipped)
        log.info("%s: skipping %s (not images or videos%s)", folder, some_of(names_skipped), hint)
    for job in jobs:
        _check_kind(*job, options)
    uses = Counter(str(job.output).casefold() for job in jobs)
    if (twins := [job.source for job in jobs if uses[str(job.output).casefold()] > 1]) and ignores_case(output):
        raise LutbenchError(f"{some_of(twins)} would be one file in {output}, whose disk ignores case: rename one")
    return jobs


def _walk(folder: Path, output: Path, recursive: bool) -> Iterator[tuple[Path, list[Path], list[Path]]]:
    """Each folder with its media and whatever else it shows. The outputs' folder is no input, nor a linked one."""
    sources = list_media(folder)
    listed = set(sources)
    others = [path for path in folder.iterdir() if path not in listed and not path.name.startswith(".")]
    others = [path for path in others if not (path.is_dir() and output.is_dir() and path.samefile(output))]
    inner = {path for path in others if recursive and path.is_dir() and not path.is_symlink()}
    inner = {path for path in inner if os.access(path, os.R_OK | os.X_OK)}
    yield folder, sources, [path for path in others if path not in inner]
    for path in sorted(inner, key=natural_key):
        yield from _walk(path, output, recursive)


def _output_names(sources: list[Path], options: Options) -> dict[Path, str]:
    """A file that can keep its name does. One whose new name is another's too keeps its old suffix inside it."""
    names = {source: _output_name(source, options) for source in sources}
    uses = Counter(name.casefold() for name in names.values())
    for source, name in names.items():
        if name != source.name and uses[name.casefold()] > 1:
            numbers = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
            longer = (f"{source.name}{number}{Path(name).suffix}" for number in numbers)
            names[source] = next(free for free in longer if not uses[free.casefold()])
            uses[names[source].casefold()] = 1
    return names


def _output_name(source: Path, options: Options) -> str:
    """The input's name, with another suffix only where its own cannot be written."""
    if is_image(source):
        return source.name
    if options.preview is not None:
        return f"{source.stem}.png"
    suffixes = CODECS[options.codec].suffixes if options.codec else tuple(VIDEO_CONTAINERS)
    return source.name if source.suffix.lower() in suffixes else source.stem + suffixes[0]


def _check_kind(source: Path, output: Path, options: Options) -> None:
    if Job(source, output).is_photo:
        if is_video(output):
            raise LutbenchError(f"{source} is an image, so {output} must be one too")
        image_format(output)
    elif options.preview is not None:
        if not is_image(output):
            raise LutbenchError(f"--preview writes one image: name it like {output.stem}.png")
    elif is_image(output) and (is_video(source) or source == PIPE):
        raise LutbenchError(f"{source} is a video and {output} an image: add --preview TIME for one frame")
    elif is_image(output) and source.is_file():
        image_format(source)
    elif output.suffix.lower() not in VIDEO_CONTAINERS:
        raise LutbenchError(f"{output}: {unknown('video type to write', output.suffix, VIDEO_CONTAINERS)}")
    else:
        options.codec_for(output)
