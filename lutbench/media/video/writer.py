"""Encoding and muxing a video."""

import logging
import math
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
from av.container import OutputContainer

from lutbench.errors import LutbenchError
from lutbench.files import atomic_output
from lutbench.media.options import CODECS, Options, frame_rate
from lutbench.media.paths import VIDEO_CONTAINERS
from lutbench.media.video.encoders import encoder_options, output_format
from lutbench.media.video.format import VideoFormat
from lutbench.media.video.matroska import reserve_display_size, write_display_size
from lutbench.media.video.reader import VideoReader
from lutbench.media.video.tracks import Carrier, add_track, lasting_tags

log = logging.getLogger(__name__)


class Stamp(NamedTuple):
    """What an output frame takes over from its input."""

    pts: int
    duration: int
    alpha: np.ndarray | None = None


class VideoWriter:
    """Made by `open_writer`. `write` belongs to one thread; `carry` and `blank_frame` may be called from others."""

    def __init__(
        self, output: OutputContainer, source: VideoFormat, codec: str, options: Options, reader: VideoReader | None
    ) -> None:
        self.output = output
        self.source = source
        self.format = output_format(source, codec, options)
        rate = reader.rate if reader else frame_rate(options.fps)
        self.time_base = reader.time_base if reader else 1 / rate
        self._carriers: dict[int, Carrier] = {}
        self._waiting: deque[av.Packet] = deque()
        self._spare: deque[av.VideoFrame] = deque()
        self._durations: dict[int, int] = {}
        self._last_pts = 0
        for stream in reader.container.streams if reader else [None]:
            if reader is None or stream is None or stream.index == reader.stream.index:
                self._stream = self._add_picture(codec, rate, options)
            elif carrier := add_track(output, reader, stream):
                self._carriers[stream.index] = carrier
        self._tagger = self._field_tagger() if source.field_order else None
        if reader:
            self._copy_metadata(reader)
        self._late_aspect = None
        if output.format.name in ("mp4", "mov"):
            output.container_options.update(self._quicktime_options())
        else:
            output.container_options["avoid_negative_ts"] = "disabled"  # audio's run-up must not move the video
            if source.pixel_aspect and (source.pixel_aspect != 1 or codec not in ("h264", "hevc", "vp9")):
                reserve_display_size(output, self._stream)
                self._late_aspect = source.pixel_aspect
        output.start_encoding()

    def _add_picture(self, codec: str, rate: Fraction, options: Options) -> Any:
        target = self.format
        stream: Any = self.output.add_stream(
            CODECS[codec].encoder, rate, encoder_options(target, codec, options), time_base=self.time_base
        )
        stream.width, stream.height = target.width, target.height
        stream.pix_fmt = {"gbrp": "bgr0", "gbrap": "bgra"}.get(target.pixel_format, target.pixel_format)
        stream.colorspace, stream.color_range = target.matrix, target.color_range
        stream.color_primaries, stream.color_trc = target.primaries, target.transfer
        stream.thread_type, stream.thread_count = "AUTO", 0
        stream.set_display_matrix(target.display_matrix)
        if target.pixel_aspect:
            stream.sample_aspect_ratio = target.pixel_aspect
        if codec == "hevc" and self.output.format.name != "matroska":
            stream.codec_tag = "hvc1"  # Apple's players refuse FFmpeg's default, hev1
        return stream

    def _field_tagger(self) -> Any:
        """Encoders read the field order from each frame, where only a filter can set it."""
        target = self.format
        graph = av.filter.Graph()
        source = graph.add(
            "buffer",
            f"video_size={target.width}x{target.height}:pix_fmt={target.pixel_format}:time_base={self.time_base}"
            f":colorspace={target.matrix}:range={target.color_range}:pixel_aspect={target.pixel_aspect or 0}",
        )
        graph.link_nodes(source, graph.add("setfield", target.field_order), graph.add("buffersink")).configure()
        return graph

    def _copy_metadata(self, reader: VideoReader) -> None:
        self.output.metadata.update(lasting_tags(reader.container.metadata))
        self._stream.metadata.update(lasting_tags(reader.stream.metadata))
        self._stream.disposition = reader.stream.disposition.value
        self.output.set_chapters(reader.container.chapters())
        # The muxer makes a timecode track from this tag.
        holders: list[Any] = [reader.stream, reader.container, *reader.container.streams.data]
        for holder in holders:
            if timecode := holder.metadata.get("timecode") or holder.metadata.get("TIMECODE"):
                self._stream.metadata["timecode"] = timecode
                break

    def _quicktime_options(self) -> dict[str, str]:
        # A late start is stored in the movie's ticks, which by default are only milliseconds.
        ticks = self.time_base.denominator
        has_vendor_tags = any(key.startswith("com.") for key in self.output.metadata)
        return {
            "movie_timescale": str(ticks * math.ceil(10000 / ticks)),
            "movflags": "+faststart" + "+use_metadata_tags" * has_vendor_tags,
        }

    def carry(self, packet: av.Packet) -> None:
        """Take a packet of any stream of the input other than the picture."""
        if packet.stream.index in self._carriers:
            self._waiting.append(packet)

    def blank_frame(self) -> av.VideoFrame:
        """A frame to fill and pass to `write`. Reusing those already encoded saves their page faults."""
        if not self._spare:
            return self.format.new_frame()
        frame = self._spare.pop()
        frame.make_writable()  # a fresh buffer, if the encoder still holds this one
        return frame

    def write(self, picture: av.VideoFrame | np.ndarray, stamp: Stamp) -> None:
        """Encode a frame that is in `self.format`, or an upright RGB array."""
        if isinstance(picture, np.ndarray):
            from lutbench.media.video.convert import from_rgb

            rgb, picture = picture, self.blank_frame()
            from_rgb(rgb, picture, self.format)
        if self.format.has_alpha and stamp.alpha is not None:
            scale = np.float32((2**self.format.bits - 1) / (2**self.source.bits - 1))
            self.format.planes(picture)[3][:] = stamp.alpha * scale + 0.5
        picture.pts, picture.time_base = stamp.pts, self.time_base
        if self._tagger:
            self._tagger.vpush(picture)
            picture = self._tagger.vpull()
        if self._last_pts in self._durations:
            self._durations[self._last_pts] = stamp.pts - self._last_pts
        self._durations[stamp.pts], self._last_pts = stamp.duration, stamp.pts
        self._mux(picture)
        self._spare.append(picture)

    def _mux(self, frame: av.VideoFrame | None) -> None:
        while self._waiting:
            packet = self._waiting.popleft()
            self.output.mux(self._carriers[packet.stream.index](packet))
        for packet in self._stream.encode(frame):
            packet.duration = self._durations.pop(packet.pts, packet.duration)  # encoders drop it
            self.output.mux(packet)

    def finish(self, written: Path) -> None:
        self._mux(None)
        for carrier in self._carriers.values():
            self.output.mux(carrier(None))
        self.output.close()
        if self._late_aspect:
            write_display_size(written, self.format.width, self.format.height, self._late_aspect)


@contextmanager
def open_writer(
    path: Path, source: VideoFormat, options: Options, reader: VideoReader | None = None
) -> Iterator[VideoWriter]:
    """Write frames like `source` to `path`, atomically, along with the other tracks of `reader`."""
    codec = options.codec_for(path, source.bits, source.has_alpha)
    if source.has_alpha and not CODECS[codec].has_alpha:
        log.warning("%s: %s has no transparency; ProRes (.mov) and FFV1 (.mkv) keep it", path, codec)
    if source.bits > 8 and CODECS[codec].depths == (8,) and not options.bit_depth:
        log.warning("%s: %s is written with 8 bits; av1 and hevc keep 10", path, codec)
    with atomic_output(path) as partial:
        output = av.open(f"file:{partial.absolute()}", "w", format=VIDEO_CONTAINERS[path.suffix.lower()])
        try:
            writer = VideoWriter(output, source, codec, options, reader)
            yield writer
            writer.finish(partial)
        except av.FFmpegError as error:
            described = f"{source.width}x{source.height} {codec}"
            raise LutbenchError(f"{path}: cannot write {described}: {error.strerror}") from error
        finally:
            with suppress(av.FFmpegError):
                output.close()
