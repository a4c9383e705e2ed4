"""Random access to the frames of a video."""

import bisect
import functools
import os
import uuid
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

import av
import numpy as np

from lutbench.colour.codes import to_dtype
from lutbench.errors import LutbenchError
from lutbench.files import StrPath
from lutbench.media.sequence import Frames, Thumbnail
from lutbench.media.times import Time, Timecode
from lutbench.media.video.reader import Conformer, VideoReader

# Decoders wait here between reads, keyed by process and clip. That keeps them out of pickles and
# forked workers, and a dataset of thousands of clips within the limit on open files.
_paused: dict[tuple[int, uuid.UUID], tuple[int, Iterator[np.ndarray]]] = {}
_MOST_PAUSED = 8


class VideoFrames(Frames):
    def __init__(self, path: StrPath) -> None:
        with VideoReader(path, threads=1) as reader:
            self.path = reader.path
            self.rate, self.time_base, self.remarks = reader.rate, reader.time_base, reader.remarks()
            self.format = reader.probe()
        self._identity = uuid.uuid4()

    @functools.cached_property
    def _index(self) -> tuple[list[int], list[int]]:
        with VideoReader(self.path, threads=1) as reader:
            return reader.index()

    def __len__(self) -> int:
        return len(self._index[0])

    @property
    def size(self) -> tuple[int, int]:
        return self.format.upright_size

    def __iter__(self) -> Iterator[np.ndarray]:
        return self._from(0)

    def read(self, start: int, count: int) -> np.ndarray:
        self.check_range(start, count)
        key = (os.getpid(), self._identity)
        position, frames = _paused.pop(key, (None, iter(())))
        if position != start:
            frames = self._from(start)
        clip = [frame for _, frame in zip(range(count), frames, strict=False)]
        if len(clip) < count:
            raise LutbenchError(f"{self.path}: frame {start + len(clip)} of {len(self)} cannot be decoded")
        if start + count < len(self):
            _paused[key] = start + count, frames
            for oldest in list(_paused)[:-_MOST_PAUSED]:
                _paused.pop(oldest, None)
        return np.stack(clip)

    def frame_at(self, time: Time, rate: Fraction) -> int:
        return super().frame_at(time, rate) if isinstance(time, Timecode) else self.index_at(time)

    def index_at(self, seconds: float) -> int:
        """The frame on the screen at a time from the first frame; `len(self)` or more past the end."""
        times, keys = self._index
        if not keys:
            return int(seconds * self.rate + 1e-6)
        tick = times[0] + (seconds + 5e-4) / self.time_base  # times are typed to the millisecond
        return bisect.bisect_right([*times, times[-1] + float(1 / (self.rate * self.time_base))], tick) - 1

    def thumbnails(self, size: tuple[int, int], every: int, rate: Fraction) -> Iterator[Thumbnail]:
        from lutbench.media.video.convert import to_rgb

        height, width = size[::-1] if self.format.orientation.transpose else size
        small = replace(self.format, width=width, height=height, chroma="444", has_alpha=False)
        shrink, first = Conformer(small), 0
        with VideoReader(self.path) as reader:
            for index, frame in enumerate(reader.frames(self.format)):
                pts = frame.pts or 0
                first = first if index else pts
                if index % every == 0:
                    rgb = to_dtype(to_rgb(shrink(frame), small), np.uint8)
                    yield Thumbnail(index, float((pts - first) * self.time_base), rgb)

    def _from(self, start: int) -> Iterator[np.ndarray]:
        from lutbench.media.video.convert import to_rgb  # OpenCV, which a LUT on video does not need

        return (to_rgb(frame, self.format) for frame in self.decode_from(start))

    def decode_from(self, start: int) -> Iterator[av.VideoFrame]:
        times, keys = self._index if start else ([], [])
        latest = bisect.bisect_right(keys, times[start]) - 1 if keys else 0
        # Some containers land after the keyframe that was asked for, so the one before is tried too.
        for key in reversed(keys[max(latest - 1, 1) : latest + 1]):
            with VideoReader(self.path, threads=1) as reader:
                with reader.errors():
                    reader.container.seek(key, stream=reader.stream)
                frames = reader.frames(self.format)
                frame = next((frame for frame in frames if (frame.pts or 0) >= times[start]), None)
                if frame is not None and frame.pts == times[start]:
                    yield frame
                    yield from frames
                    return
        with VideoReader(self.path, threads=1) as reader:
            yield from (frame for index, frame in enumerate(reader.frames(self.format)) if index >= start)
