"""Opening and decoding a video file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path

import av
from av.stream import Disposition
from av.video.reformatter import Interpolation, VideoReformatter

from lutbench.errors import LutbenchError
from lutbench.files import StrPath
from lutbench.media.images.picture import MAX_SIDE
from lutbench.media.paths import existing_file
from lutbench.media.video.clock import Clock
from lutbench.media.video.format import VideoFormat, format_of
from lutbench.media.video.truncation import is_truncated

# Playlists and scripts (HLS, concat) are left out: they make FFmpeg open whatever they name.
_DEMUXERS = "mov,matroska,avi,mpegts,mpeg,mxf,flv,asf,gif,yuv4mpegpipe,ogg,dv,nut,ivf"
_RESTARTING_CLOCKS = ("mpegts", "mpeg")
_NOT_FOOTAGE = Disposition.attached_pic | Disposition.timed_thumbnails

PacketSink = Callable[[av.Packet], None]


class Conformer:
    """Brings frames to one planar format and size. Most are in it already and pass untouched."""

    def __init__(self, layout: VideoFormat) -> None:
        self.layout = layout
        self.reformatter = VideoReformatter()

    def __call__(self, frame: av.VideoFrame) -> av.VideoFrame:
        layout = self.layout
        wanted = (layout.width, layout.height, layout.pixel_format)
        if (frame.width, frame.height, frame.format.name.replace("yuvj", "yuv")) == wanted:
            return frame
        frame.colorspace = layout.matrix
        return self.reformatter.reformat(
            frame,
            *wanted,
            interpolation=Interpolation.AREA | Interpolation.ACCURATE_RND,
            src_color_range=layout.color_range,
            dst_color_range=layout.color_range,
            threads=1,
        )


class VideoReader:
    """An open file and its main video stream. `threads=1` makes it safe to inherit across a fork."""

    def __init__(self, path: StrPath, threads: int = 0) -> None:
        self.path: Path = existing_file(path)
        with self.errors("not a readable video; it may be truncated or of another type"):
            self.container = av.open(
                f"file:{self.path.absolute()}",
                container_options={"protocol_whitelist": "file", "format_whitelist": _DEMUXERS},
                options={"max_pixels": str(MAX_SIDE**2)},
                metadata_errors="replace",
            )
        try:
            self.stream = self._main_stream()
        except LutbenchError:
            self.container.close()
            raise
        self.stream.codec_context.thread_type = "AUTO"
        self.stream.codec_context.thread_count = threads
        self._clock = Clock()
        self.time_base = Fraction(self.stream.time_base or 1)
        self.rate = Fraction(self.stream.average_rate or self.stream.guessed_rate or 25)

    def __enter__(self) -> "VideoReader":
        return self

    def __exit__(self, *_: object) -> None:
        self.container.close()

    @contextmanager
    def errors(self, meaning: str = "the video is damaged or truncated") -> Iterator[None]:
        try:
            yield
        except av.FFmpegError as error:
            reason = error.strerror if isinstance(error, PermissionError) else meaning
            raise LutbenchError(f"{self.path}: {reason}") from error

    @property
    def footage(self) -> list[av.VideoStream]:
        return [stream for stream in self.container.streams.video if not stream.disposition & _NOT_FOOTAGE]

    def _main_stream(self) -> av.VideoStream:
        if is_truncated(self.path, self.container.format.name):
            raise LutbenchError(f"{self.path}: the video is truncated")
        if not self.footage:
            raise LutbenchError(f"{self.path}: the file has no video stream")
        decodable = [stream for stream in self.footage if stream.codec_context is not None]
        if not decodable:
            raise LutbenchError(f"{self.path}: there is no decoder for this video's codec")
        # As FFmpeg chooses: a stream that is marked as the default, then the largest.
        stream = max(decodable, key=lambda s: (bool(s.disposition & Disposition.default), s.width * s.height))
        if max(stream.width, stream.height) > MAX_SIDE:
            raise LutbenchError(
                f"{self.path}: {stream.width}x{stream.height} is past the limit of {MAX_SIDE} pixels a side"
            )
        return stream

    def remarks(self) -> list[str]:
        """What a user should know is left out."""
        stream, count, remarks = self.stream, len(self.footage), []
        if count > 1:
            remarks.append(
                f"of {count} video streams, grading only stream {stream.index} ({stream.width}x{stream.height})"
            )
        if "1" in (stream.metadata.get("alpha_mode"), stream.metadata.get("ALPHA_MODE")):
            remarks.append("WebM's transparency is not read; ProRes and FFV1 keep theirs")
        return remarks

    @property
    def estimated_length(self) -> int:
        return self.stream.frames or round((self.container.duration or 0) / av.time_base * self.rate)

    def probe(self) -> VideoFormat:
        """Decode the first frame and describe it."""
        frame = next(self._decode(None), None)
        if frame is None:
            raise LutbenchError(f"{self.path}: the video stream has no frames")
        return format_of(frame, self.stream)

    def frames(self, layout: VideoFormat, on_other_packet: PacketSink | None = None) -> Iterator[av.VideoFrame]:
        """Decode from the current position into `layout`, each frame with a later time than the last."""
        conform = Conformer(layout)
        step = max(1, round(1 / (self.rate * self.time_base)))
        # AVI stores no presentation times, and FFmpeg's guesses for reordered frames are out of order.
        count_frames = self.container.format.name == "avi" and self.stream.codec_context.has_b_frames
        previous = None
        for frame in self._decode(on_other_packet):
            if frame.pts is None or count_frames:
                frame.pts = 0 if previous is None else previous + step
            elif previous is not None:
                frame.pts = max(frame.pts, previous + 1)
            frame.duration = frame.duration or step
            previous = frame.pts
            yield conform(frame)

    def _decode(self, on_other_packet: PacketSink | None) -> Iterator[av.VideoFrame]:
        started = False
        for packet in self._packets(everything=on_other_packet is not None):
            if packet.stream.index == self.stream.index:
                # A capture may begin between keyframes. Those frames need pictures that it lacks.
                started = started or packet.is_keyframe
                with self.errors() if started else suppress(av.InvalidDataError):
                    for frame in packet.decode():
                        if not frame.is_corrupt:
                            yield frame
                        elif started:
                            raise LutbenchError(f"{self.path}: the video is damaged at {frame.time or 0:.2f} s")
            elif on_other_packet and packet.size:
                on_other_packet(packet)

    def _packets(self, everything: bool) -> Iterator[av.Packet]:
        with self.errors():
            for packet in self.container.demux() if everything else self.container.demux(self.stream):
                # In a transport stream this flag also marks harmless joins, so the decoder judges those.
                if packet.is_corrupt and self.container.format.name != "mpegts":
                    raise LutbenchError(f"{self.path}: the video is damaged or truncated")
                if self.container.format.name in _RESTARTING_CLOCKS:
                    self._clock.continue_with(packet)
                yield packet

    def index(self) -> tuple[list[int], list[int]]:
        """The timestamps of all frames and of the keyframes, in order, without decoding.

        Where the file does not store them, the frames are numbered and there are no keyframes.
        """
        shown, keys = [], []
        for packet in self._packets(everything=False):
            if packet.size and packet.is_keyframe:
                keys.append(packet.pts)
            if packet.size and keys and not packet.is_discard:
                shown.append(packet.pts)
        times, key_times = ([t for t in stamps if t is not None] for stamps in (shown, keys))
        if (
            not key_times
            or len(set(times)) < len(shown)
            or self.container.format.name == "avi"
            or self._clock.restarted
        ):
            return list(range(len(shown))), []
        # Frames shown before the first keyframe depend on pictures that are not in the file.
        return sorted(time for time in times if time >= key_times[0]), key_times
