"""Random access to the frames of a video."""

import bisect
import math
import os
import uuid
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

import av
import numpy as np

from lutbench.colour.codes import to_dtype
from lutbench.colour.lookup import ColourMap
from lutbench.colour.to_rec709 import rec709_lookup
from lutbench.errors import LutbenchError
from lutbench.files import StrPath
from lutbench.media.options import Options
from lutbench.media.sequence import TYPING_SLACK, Frames, Thumbnail
from lutbench.media.times import Time, Timecode
from lutbench.media.video.audio import SoundSurvey
from lutbench.media.video.conforming import Resizer
from lutbench.media.video.format import VideoFormat
from lutbench.media.video.reader import RESTARTING_CLOCKS, PacketSink, VideoReader
from lutbench.media.video.timeline import Index, Window

# Decoders wait here between reads, keyed by process and clip. That keeps them out of pickles and
# forked workers, and a dataset of thousands of clips within the limit on open files.
_paused: dict[tuple[int, uuid.UUID], tuple[int, Iterator[np.ndarray]]] = {}
_MOST_PAUSED = 8
_REORDERING = 2  # seconds by which a packet may be stored ahead of its time


class VideoFrames(Frames):
    """A video, or the part of it that `options` selects. `convert` takes the place of the conversion to Rec. 709.

    Opening one reads through its packets, so that a damaged file is refused before any work.
    """

    def __init__(self, path: StrPath, options: Options | None = None, convert: ColourMap | None = None) -> None:
        options = options or Options()
        self.convert, self._keep_going, self._identity = convert, options.keep_going, uuid.uuid4()
        with VideoReader(path, threads=1, watch=True, keep_going=options.keep_going) as reader:
            self.path, self.rate, self.time_base = reader.path, reader.rate, reader.time_base
            self.remarks, self._timecode, self._step = reader.remarks(), reader.timecode, reader.step
            self.format, first = reader.probe()
            self._survey(reader, first, options.end)
        self.indices = range(len(self._index.times))
        self.window: Window | None = None
        if options.start is not None or options.end is not None:
            self._trim(self.span(options, self.rate, self.path))

    def _survey(self, reader: VideoReader, first: int, end: Time | None) -> None:
        assert reader.timeline
        if isinstance(end, Timecode):
            end = float(end.frame_in(self.rate, self._timecode) / self.rate)
        last = math.inf if end is None else first + end / self.time_base
        sound, decoded, finished = SoundSurvey(reader), [], True
        items = reader.frames(self.format, sound.add) if self._keep_going else reader.packets()
        for item in items:
            if isinstance(item, av.VideoFrame):
                decoded.append(item.pts or 0)
            elif item.stream.index != reader.stream.index:
                sound.add(item)
                continue
            if (item.pts or 0) > last + _REORDERING / self.time_base:
                finished = False
                break
        damage = reader.timeline.damage(self.path, finished)
        if damage is not None and (end is None or damage < end):
            reader.found_damage(damage)
        index = reader.timeline.index(first)
        # These two decoders drop some damaged frames without an error. But two fields of H.264 may make one frame,
        # and a broadcast may take some frames to begin.
        codec, is_broadcast = reader.stream.codec_context.name, reader.container.format.name in RESTARTING_CLOCKS
        is_counted = codec == "hevc" or (codec == "h264" and not is_broadcast and not self.format.field_order)
        self._counts_frames = is_counted and bool(index.keys)
        if self._keep_going and self._counts_frames and (lost := {t for t in index.times if t < last} - {*decoded}):
            reader.found_damage(float((min(lost) - first) * self.time_base))
        self.damaged_at, self.changing_sound = reader.damaged_at, sound.changing
        self._index = Index(decoded, []) if self.damaged_at else index

    def _trim(self, span: range) -> None:
        times = self._index.times
        self.indices = span
        end = times[span.stop] * self.time_base if span.stop < len(times) else math.inf
        self.window = Window(times[span.start] * self.time_base, end, (times[span.start] - times[0]) * self.time_base)
        if (key := self._key_for(0)) is not None:  # the format may have changed by then
            with self.open(threads=1) as reader:
                self.format, _ = reader.probe(key)

    def __len__(self) -> int:
        return len(self.indices)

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
        times = self._index.times
        if isinstance(time, Timecode):
            time = float((time.frame_in(self.rate, self._timecode) + Fraction(1, 4)) / self.rate)
        tick = times[0] + (time + TYPING_SLACK) / self.time_base
        tick += 0.5 if self.time_base <= Fraction(1, 1000) else 0  # Matroska rounds the stored times likewise
        return (len(times) if tick >= times[-1] + self._step else bisect.bisect(times, tick) - 1) - self.indices.start

    def thumbnails(self, size: tuple[int, int], every: int, rate: Fraction) -> Iterator[Thumbnail]:
        height, width = size[::-1] if self.format.orientation.transpose else size
        small = replace(self.format, width=width, height=height, chroma="444", has_alpha=False)
        shrink, first = Resizer(), 0
        for index, frame in enumerate(self.decode_from(0, threads=0)):
            pts = frame.pts or 0
            first = first if index else pts
            if index % every == 0:
                rgb = to_dtype(self._to_rgb(shrink(frame, small), small), np.uint8)
                yield Thumbnail(index, float((pts - first) * self.time_base), rgb)

    def _from(self, start: int) -> Iterator[np.ndarray]:
        return (self._to_rgb(frame, self.format) for frame in self.decode_from(start))

    def _to_rgb(self, frame: av.VideoFrame, layout: VideoFormat) -> np.ndarray:
        from lutbench.media.video.convert import to_rgb  # OpenCV, which a LUT on video does not need

        return to_rgb(frame, layout, self.convert or rec709_lookup(layout.transfer, layout.primaries))

    def open(self, start: int = 0, threads: int = 0, *, with_sound: bool = False) -> VideoReader:
        """A reader that is ready for `decode` from frame `start`."""
        reader = VideoReader(self.path, threads, keep_going=self._keep_going)
        if (key := self._key_for(start)) is not None and self._index.can_seek:
            reader.seek_before(key, with_sound=with_sound)
        return reader

    def decode_from(self, start: int, threads: int = 1) -> Iterator[av.VideoFrame]:
        with self.open(start, threads) as reader:
            yield from self.decode(reader, start)

    def decode(
        self, reader: VideoReader, start: int = 0, on_other_packet: PacketSink | None = None
    ) -> Iterator[av.VideoFrame]:
        times, wanted = self._index.times, self.indices[start:]
        # Halfway between two frames, as some files' times are estimates.
        low, high = (
            (times[at - 1] + times[at]) / 2 if 0 < at < len(times) else bound
            for at, bound in ((wanted.start, -math.inf), (wanted.stop, math.inf))
        )
        due, counts = wanted.start, self._counts_frames and not self._keep_going
        for frame in reader.frames(self.format, on_other_packet, self._key_for(start)):
            pts = frame.pts or 0
            if pts > high or (counts and due < wanted.stop and pts > times[due]):
                break
            if pts > low:
                due += 1
                yield frame
        if due == wanted.start or (counts and due < wanted.stop):
            reader.found_damage(float((times[due] - times[0]) * self.time_base))
        if on_other_packet:  # the sound of the last frames may be stored after them
            for packet in reader.packets():
                if packet.stream.index != reader.stream.index:
                    on_other_packet(packet)
                elif (packet.dts or 0) > high + _REORDERING / self.time_base:
                    break

    def _key_for(self, start: int) -> int | None:
        """The time of the keyframe from which a frame is decoded, or None for the start of the file."""
        times, keys, _ = self._index
        latest = bisect.bisect(keys, times[self.indices[start]]) - 1
        return keys[latest] if latest > 0 else None
