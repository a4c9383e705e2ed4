"""Encoding and muxing a video."""

import io
import itertools
import logging
import math
import os
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
from av.codec.context import Flags
from av.container import OutputContainer

from lutbench.errors import LutbenchError
from lutbench.files import atomic_output
from lutbench.media.options import CODECS, PIPE, Options, frame_rate
from lutbench.media.paths import VIDEO_CONTAINERS
from lutbench.media.video import matroska
from lutbench.media.video.conforming import FrameFilter
from lutbench.media.video.encoders import encoder_options, output_format, padded_size
from lutbench.media.video.format import VideoFormat
from lutbench.media.video.reader import VideoReader
from lutbench.media.video.timeline import Window
from lutbench.media.video.tracks import Carrier, add_track, lasting_tags, report

log = logging.getLogger(__name__)

_LEAST_WIDTH, _LEAST_HEIGHT = 256, 120  # that DNxHR takes, and so the size of a rehearsal
_STDOUT = 1


class Stamp(NamedTuple):
    """What an output frame takes over from its input."""

    pts: int
    duration: int
    alpha: np.ndarray | None = None


class Origin(NamedTuple):
    """The file whose other tracks go into the output."""

    reader: VideoReader
    window: Window | None
    changing_sound: Mapping[int, str]


class VideoWriter:
    """Made by `open_writer`. `write` belongs to one thread; `carry` and `blank_frame` may be called from others."""

    def __init__(
        self, output: OutputContainer, source: VideoFormat, codec: str, options: Options, origin: Origin | None
    ) -> None:
        self.output = output
        self.source, self._origin = source, origin
        self.format = output_format(source, codec, output.format.name, options)
        self._padded = padded_size(self.format, codec)
        rate = origin.reader.rate if origin else frame_rate(options.fps)
        self.time_base = origin.reader.time_base if origin else 1 / rate
        self._start = round(origin.window.start / self.time_base) if origin and origin.window else 0
        self.carriers: dict[int, Carrier] = {}
        self._waiting: deque[av.Packet] = deque()
        self._spare: deque[av.VideoFrame] = deque()
        self._durations: dict[int, int] = {}
        self._last_pts = self._written = 0
        for stream in origin.reader.container.streams if origin else [None]:
            if origin is None or stream is None or stream.index == origin.reader.stream.index:
                self._stream = self._add_picture(codec, rate, options)
            elif carrier := add_track(
                output, origin.reader, stream, origin.window, origin.changing_sound.get(stream.index)
            ):
                self.carriers[stream.index] = carrier
        # Encoders read the field order from each frame, where only a filter can set it.
        self._tag_fields = FrameFilter("setfield", source.field_order) if source.field_order else None
        if origin:
            self._copy_metadata(origin.reader, origin.window)
        self._late_aspect = None
        if output.format.name in ("mp4", "mov"):
            output.container_options.update(self._quicktime_options())
        else:
            output.container_options["avoid_negative_ts"] = "disabled"  # audio's run-up must not move the video
            if codec == "raw":
                output.container_options["strict"] = "unofficial"  # FFmpeg's own names for the deeper formats
            if source.pixel_aspect and (source.pixel_aspect != 1 or codec not in ("h264", "hevc", "vp9")):
                matroska.reserve_display_size(output, self._stream)
                self._late_aspect = source.pixel_aspect

    def _add_picture(self, codec: str, rate: Fraction, options: Options) -> Any:
        target = self.format
        stream: Any
        if self._padded == (target.width, target.height):
            stream = self.output.add_stream(CODECS[codec].encoder, rate, time_base=self.time_base)
        else:
            stream = matroska.add_cropped_stream(self.output, codec, target.width, target.height, self._padded)
            stream.time_base = stream.codec_context.time_base = self.time_base
            stream.codec_context.framerate = rate
            stream.codec_context.flags |= Flags.global_header
        stream.options.update(encoder_options(target, codec, options))
        stream.width, stream.height = self._padded
        packed = {"gbrp": "bgr0", "gbrap": "bgra"} if codec == "ffv1" else {}
        stream.pix_fmt = packed.get(target.pixel_format, target.pixel_format)
        stream.colorspace, stream.color_range = target.matrix, target.color_range
        stream.color_primaries, stream.color_trc = target.primaries, target.transfer
        stream.thread_type, stream.thread_count = "AUTO", 0
        stream.set_display_matrix(target.display_matrix)
        if target.pixel_aspect:
            stream.sample_aspect_ratio = target.pixel_aspect
        if codec == "hevc" and self.output.format.name != "matroska":
            stream.codec_tag = "hvc1"  # Apple's players refuse FFmpeg's default, hev1
        stream.codec_context.open()
        return stream

    def _copy_metadata(self, reader: VideoReader, window: Window | None) -> None:
        self.output.metadata.update(lasting_tags(reader.container.metadata))
        self._stream.metadata.update(lasting_tags(reader.stream.metadata))
        self._stream.disposition = reader.stream.disposition.value
        chapters: list[Any] = reader.container.chapters()
        if window:
            for chapter, edge in itertools.product(chapters, ("start", "end")):
                chapter[edge] = round(window.place(chapter[edge] * chapter["time_base"]) / chapter["time_base"])
            chapters = [chapter for chapter in chapters if chapter["start"] < chapter["end"]]
        self.output.set_chapters(chapters)
        if timecode := reader.timecode:  # the muxer makes a timecode track from this tag
            skipped = round(window.skipped * reader.rate) if window else 0
            self._stream.metadata["timecode"] = str(timecode.plus(skipped, reader.rate))

    def _quicktime_options(self) -> dict[str, str]:
        # A late start is stored in the movie's ticks, which by default are only milliseconds.
        ticks = self.time_base.denominator
        has_vendor_tags = any(key.startswith("com.") for key in self.output.metadata)
        is_file = self.output.name.startswith("file:")  # moving the index to the front opens it again
        return {
            "movie_timescale": str(ticks * math.ceil(10000 / ticks)),
            "movflags": "+use_metadata_tags" * has_vendor_tags + "+faststart" * is_file or "0",
        }

    def carry(self, packet: av.Packet) -> None:
        """Take a packet of any stream of the input other than the picture."""
        if packet.stream.index in self.carriers:
            self._waiting.append(packet)

    def blank_frame(self) -> av.VideoFrame:
        """A frame to fill and pass to `write`. Reusing those already encoded saves their page faults."""
        if not self._spare:
            return replace(self.format, width=self._padded[0], height=self._padded[1]).new_frame()
        frame = self._spare.pop()
        frame.make_writable()  # a fresh buffer, if the encoder still holds this one
        return frame

    def write(self, picture: av.VideoFrame | np.ndarray, stamp: Stamp) -> None:
        """Encode a frame from `blank_frame`, or an upright RGB array."""
        if isinstance(picture, np.ndarray):
            from lutbench.media.video.convert import from_rgb

            rgb, picture = picture, self.blank_frame()
            from_rgb(rgb, picture, self.format)
        if self.format.has_alpha and stamp.alpha is not None:
            scale = np.float32((2**self.format.bits - 1) / (2**self.source.bits - 1))
            self.format.planes(picture)[3][:] = stamp.alpha * scale + 0.5
        if self._padded != (self.format.width, self.format.height):
            self.format.repeat_edges(picture)
        pts = stamp.pts - self._start
        picture.pts, picture.time_base = pts, self.time_base
        if self._tag_fields:
            picture = self._tag_fields(picture)
        if self._last_pts in self._durations:
            self._durations[self._last_pts] = pts - self._last_pts
        self._durations[pts], self._last_pts = stamp.duration, pts
        self._written += 1
        self._mux(picture)
        self._spare.append(picture)

    def _mux(self, frame: av.VideoFrame | None) -> None:
        while self._waiting:
            packet = self._waiting.popleft()
            try:
                self.output.mux(self.carriers[packet.stream.index](packet))
            except av.InvalidDataError:
                assert self._origin
                self._origin.reader.found_damage(part=packet.stream.type)
        for packet in self._stream.encode(frame):
            packet.duration = self._durations.pop(packet.pts, packet.duration)  # encoders drop it
            if frame is None and self._written <= 2:  # x265 leaves it uninitialised in so short a clip
                packet.dts = packet.pts
            self.output.mux(packet)

    def finish(self) -> None:
        self._mux(None)
        for carrier in self.carriers.values():
            self.output.mux(carrier(None))
        self.output.close()

    def rehearse(self) -> None:
        """Write a moment of every track, and the trailer, in place of the clip."""
        frame = self.blank_frame()
        for plane in self.format.planes(frame):
            plane[:] = 0
        self.write(frame, Stamp(self._start, 1))
        self._mux(None)
        for carrier in self.carriers.values():
            self.output.mux(carrier.rehearsal())
        self.output.close()

    def mend_header(self, header: bytes) -> bytes:
        if not self._late_aspect:
            return header
        return matroska.with_display_size(header, self.format.width, self.format.height, self._late_aspect)


class _StandardOutput:
    """A file for PyAV that cannot seek, so its header is mended on the way."""

    mend: Callable[[bytes], bytes] = bytes

    def write(self, data: bytes) -> int:
        with open(_STDOUT, "wb", closefd=False) as file:
            file.write(self.mend(data))
        self.mend = bytes
        return len(data)


@contextmanager
def open_writer(
    path: Path, source: VideoFormat, options: Options, origin: Origin | None = None
) -> Iterator[VideoWriter]:
    """Write frames like `source`, and the other tracks of `origin`, to a file atomically or to standard output."""
    codec = options.codec_for(path, source.bits, source.has_alpha)
    _check_codec(path, source, codec, options)
    container = "matroska" if path == PIPE else VIDEO_CONTAINERS[path.suffix.lower()]

    @contextmanager
    def writing(file: Any, layout: VideoFormat) -> Iterator[VideoWriter]:
        output = av.open(file, "w", format=container)
        try:
            yield VideoWriter(output, layout, codec, options, origin)
        except av.FFmpegError as error:
            described = f"{source.width}x{source.height} {codec}"
            raise LutbenchError(f"{path}: cannot write {described}: {error.strerror}") from error
        finally:
            with suppress(av.FFmpegError, OSError):
                output.close()

    if origin:
        # Muxers refuse some things only in their trailer, which must not come to light after the whole encode.
        with writing(io.BytesIO(), replace(source, width=_LEAST_WIDTH, height=_LEAST_HEIGHT)) as trial:
            trial.rehearse()
            for stream in origin.reader.container.streams:
                report(origin.reader.path, stream, trial.carriers.get(stream.index))

    if path == PIPE:
        with writing(pipe := _StandardOutput(), source) as writer:
            pipe.mend = writer.mend_header
            writer.output.start_encoding()
            yield writer
            writer.finish()
        return
    with atomic_output(path) as partial, writing(f"file:{partial.absolute()}", source) as writer:
        writer.output.start_encoding()
        yield writer
        writer.finish()
        with partial.open("r+b") as file:
            header = file.read(matroska.HEADER_SIZE)
            if (mended := writer.mend_header(header)) is not header:
                file.seek(0)
                file.write(mended)


def _check_codec(path: Path, source: VideoFormat, codec: str, options: Options) -> None:
    if path == PIPE and os.isatty(_STDOUT):
        raise LutbenchError("the output - is a video stream, and this is a terminal: pipe it to a program or a file")
    if codec == "dnxhr" and (source.width < _LEAST_WIDTH or source.height < _LEAST_HEIGHT):
        raise LutbenchError(f"{path}: dnxhr needs at least 256x120 pixels, not {source.width}x{source.height}")
    if source.has_alpha and not CODECS[codec].has_alpha:
        log.warning("%s: %s has no transparency; ProRes (.mov) and FFV1 (.mkv) keep it", path, codec)
    if source.bits > 8 and CODECS[codec].depths == (8,) and not options.bit_depth:
        log.warning("%s: %s is written with 8 bits; av1 and hevc keep 10", path, codec)
