"""Recognise data by its content, whatever its files are called and wherever they are."""

import functools
import hashlib
import zlib
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from lutbench.data.base import Clip, Dataset, Split
from lutbench.data.derived import ArrayFrames
from lutbench.media import Frames

READ_WHOLE_UP_TO = 2**30
"""Bytes in a split. Of a larger one, each file's size and three blocks of it are read."""
_BLOCK = 16 * 1024


def data_fingerprint(dataset: Dataset, splits: Iterable[Split]) -> str:
    """Changes when a clip of these splits is added, removed or edited."""
    parts: list[object] = []
    for split in splits:
        clips = dataset.clips(split)
        parts.append(fingerprint(clips))
        if split == "test":
            # Computed frames may depend on more than their files: on a LUT, say.
            computed = (frames for clip in clips for frames in _sides(clip) if _inner(frames))
            parts.append(sorted(_pixel_mark(frames.read(0, 1)) for frames in computed))
    return digest(parts)


def fingerprint(clips: Sequence[Clip]) -> str:
    """Of the files behind some clips, and of how they are paired. No file is decoded."""
    origins = [[list(_origins(frames)) for frames in _sides(clip)] for clip in clips]
    distinct = {_key(origin): origin for clip in origins for side in clip for origin in side}
    whole = sum(origin.stat().st_size for origin in distinct if isinstance(origin, Path)) <= READ_WHOLE_UP_TO
    marks = _marks_of(distinct, whole)
    return digest(sorted([[marks[_key(origin)] for origin in side] for side in clip] for clip in origins))


def file_marks(clips: Sequence[Clip]) -> list[set[str]]:
    """For each clip, a mark for every file behind its source and target. Clips that share one share a picture."""
    origins = [[*_origins(clip.source), *(() if clip.target is None else _origins(clip.target))] for clip in clips]
    marks = _marks_of({_key(origin): origin for clip in origins for origin in clip}, whole=False)
    return [{marks[_key(origin)] for origin in clip} for clip in origins]


def picture_marks(clip: Clip) -> set[str]:
    """Marks of a clip's middle pictures, if they are in memory. They find a copy in another format."""
    held = (frames for frames in (clip.source, clip.target) if isinstance(frames, ArrayFrames))
    middles = (frames.read(len(frames) // 2, 1) for frames in held)
    return {_pixel_mark(middle) for middle in middles if middle.min() < middle.max()}


def digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


def _sides(clip: Clip) -> list[Frames]:
    return [frames for frames in (clip.source, clip.target, clip.style) if frames is not None]


def _inner(frames: Frames) -> list[Frames]:
    return [value for value in vars(frames).values() if isinstance(value, Frames)]


def _origins(frames: Frames) -> Iterator[Path | Frames]:
    """The files that frames are read or computed from; the frames themselves where that is not known."""
    fields = vars(frames)
    if inner := _inner(frames):
        for one in inner:
            yield from _origins(one)
    # A plugin's `path` may be one archive that holds every clip.
    elif type(frames).__module__.startswith("lutbench.") and fields.keys() & {"path", "paths"}:
        yield from map(Path, fields.get("paths") or [fields["path"]])
    else:
        yield frames


def _key(origin: Path | Frames) -> Path | int:
    return origin if isinstance(origin, Path) else id(origin)


def _marks_of(origins: dict[Path | int, Path | Frames], whole: bool) -> dict[Path | int, str]:
    def mark(origin: Path | Frames) -> str:
        if isinstance(origin, Path):
            status = origin.stat()
            return _file_mark(origin.absolute(), status.st_size, status.st_ctime_ns, whole)
        return _pixel_mark(origin.array if isinstance(origin, ArrayFrames) else origin.read(len(origin) // 2, 1))

    with ThreadPoolExecutor(8) as pool:
        return dict(zip(origins, pool.map(mark, origins.values()), strict=True))


@functools.lru_cache(2**17)
def _file_mark(path: Path, size: int, changed: int, whole: bool) -> str:
    """`changed` only keeps the cache fresh: a sweep asks about the same files for each of its settings."""
    with path.open("rb") as file:
        if whole:
            return hashlib.file_digest(file, "sha256").hexdigest()[:12]
        hasher = hashlib.sha256(str(size).encode())
        for start in (0, size // 2, max(size - _BLOCK, 0)):
            file.seek(start)
            hasher.update(file.read(_BLOCK))
    return hasher.hexdigest()[:12]


def _pixel_mark(frames: np.ndarray) -> str:
    pixels = np.ascontiguousarray(frames).data
    return digest((frames.shape, zlib.crc32(pixels), zlib.adler32(pixels)))[:12]


def files_fingerprint(paths: Sequence[Path]) -> str:
    """Of some files' contents, in this order."""
    whole = sum(path.stat().st_size for path in paths) <= READ_WHOLE_UP_TO
    return digest(list(_marks_of({path: path for path in paths}, whole).values()))
