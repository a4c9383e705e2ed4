"""Opening and decoding a video file or pipe."""

import itertools
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.stream import Disposition

from lutbench.errors import LutbenchError
from lutbench.files import StrPath
from lutbench.media.images.picture import MAX_SIDE
from lutbench.media.options import PIPE
from lutbench.media.paths import existing_file
from lutbench.media.times import Timecode, show_time
from lutbench.media.video.clock import Clock
from lutbench.media.video.conforming import Conformer
from lutbench.media.video.format import VideoFormat, format_of
from lutbench.media.video.messages import Message, listening, stored_crop
from lutbench.media.video.timeline import Timeline, guesses_times

RESTARTING_CLOCKS = ("mpegts", "mpeg")
# Playlists and scripts (HLS, concat) are left out: they make FFmpeg open whatever they name.
_DEMUXERS = "mov,matroska,avi,mpegts,mpeg,mxf,flv,asf,gif,yuv4mpegpipe,ogg,dv,nut,ivf"
_NOT_FOOTAGE = Disposition.attached_pic | Disposition.timed_thumbnails
_MOST_PEEKED = 1 << 26  # bytes
_FASTEST = 2000  # frames a second; a stated rate above this is the container's clock, as in DV
_SEEK_LEAD = 10  # seconds, for the sound and subtitles that are stored ahead of their picture
_NEEDS_SEEKING = ". An MP4 or MOV usually needs seeking: name the file, or pipe Matroska or NUT"

PacketSink = Callable[[av.Packet], None]


class VideoReader:
    """An open file and its main video stream. `threads=1` makes it safe to inherit across a fork.

    With `watch`, `timeline` takes note of every packet. With `keep_going`, damage ends up in `damaged_at`.
    """

    def __init__(self, path: StrPath, threads: int = 0, *, watch: bool = False, keep_going: bool = False) -> None:
        self.is_pipe = Path(path) == PIPE
        self.path = Path("standard input") if self.is_pipe else existing_file(path)
        self.keep_going, self.damaged_at = keep_going, list[float]()
        self.resized: list[str] = []  # a remark, once a frame of another size has been decoded
        self._watch = watch
        try:
            with self._listening() as messages:
                self.container = av.open(
                    "pipe:0" if self.is_pipe else f"file:{self.path.absolute()}",
                    container_options={
                        "protocol_whitelist": "pipe" if self.is_pipe else "file",
                        "format_whitelist": _DEMUXERS,
                        "merge_pmt_versions": "1",  # follow a transport stream's picture to another packet ID
                    },
                    options={"max_pixels": str(MAX_SIDE**2)},
                    metadata_errors="replace",
                )
        except av.FFmpegError as error:
            unreadable = "not a readable video; it may be truncated or of another type" + _NEEDS_SEEKING * self.is_pipe
            reason = error.strerror if isinstance(error, PermissionError) else unreadable
            raise LutbenchError(f"{self.path}: {reason}") from error
        try:
            self.stream = self._main_stream()
        except LutbenchError:
            self.container.close()
            raise
        # Threads that decode whole frames conceal damage differently from run to run.
        self.stream.codec_context.thread_type = "SLICE" if keep_going else "AUTO"
        self.stream.codec_context.thread_count = threads
        self.time_base = Fraction(self.stream.time_base or 1)
        rates = (self.stream.average_rate, self.stream.guessed_rate, 25)
        self.rate = Fraction(next(rate for rate in rates if rate and rate <= _FASTEST))
        self.step = max(1, round(1 / (self.rate * self.time_base)))
        self.timeline = Timeline(self.container, self.stream, self.step) if watch else None
        if self.timeline:
            self.timeline.hear(messages)
        self._peeked: deque[av.Packet] = deque()
        self._source = self._demux()
        self._reached = self.stream.start_time or 0

    def __enter__(self) -> "VideoReader":
        return self

    def __exit__(self, *_: object) -> None:
        # Closing waits for the decoder's threads while it holds the GIL, which they need to log. This lets it go.
        self.stream.codec_context.flush_buffers()
        self._peeked.clear()
        self._source.close()
        self.container.close()

    def _listening(self) -> AbstractContextManager[list[Message]]:
        return listening(av.logging.DEBUG) if self._watch else nullcontext([])

    @property
    def _seconds_decoded(self) -> float:
        return float((self._reached - (self.stream.start_time or 0)) * self.time_base)

    def _note_size(self, width: int, height: int) -> None:
        time = show_time(self._seconds_decoded)
        self.resized = self.resized or [f"the size changes to {width}x{height} at {time}: fitting that into the first"]

    def found_damage(self, seconds: float | None = None, part: str = "video") -> None:
        """Refuse the file, unless `keep_going`. The time is by default how far decoding has come."""
        seconds = self._seconds_decoded if seconds is None else seconds
        if not self.keep_going:
            raise LutbenchError(
                f"{self.path}: the {part} is damaged or truncated at {show_time(seconds)}. "
                "With --keep_going, apply, enhance and stylize write what can be decoded"
            )
        self.damaged_at.append(seconds)

    @property
    def footage(self) -> list[av.VideoStream]:
        return [stream for stream in self.container.streams.video if not stream.disposition & _NOT_FOOTAGE]

    def _main_stream(self) -> av.VideoStream:
        if not self.footage:
            raise LutbenchError(f"{self.path}: the file has no video stream")
        decodable = [stream for stream in self.footage if stream.codec_context is not None]
        if not decodable:
            raise LutbenchError(f"{self.path}: there is no decoder for this video's codec")
        # A motion photo holds a few large stills beside its clip.
        longest = max(stream.frames for stream in decodable)
        moving = [stream for stream in decodable if not 0 < 4 * stream.frames < longest]
        # As FFmpeg chooses: a stream that is marked as the default, then the largest.
        stream = max(moving, key=lambda s: (bool(s.disposition & Disposition.default), s.width * s.height))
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
    def timecode(self) -> Timecode | None:
        """Of the first frame."""
        holders: list[Any] = [self.stream, self.container, *self.container.streams.data]
        tags = (holder.metadata.get(key, "") for holder in holders for key in ("timecode", "TIMECODE"))
        return next(filter(None, map(Timecode.read, tags)), None)

    def probe(self, key: int | None = None) -> tuple[VideoFormat, int]:
        """The format and time of the next frame, which stays there to be decoded, or of the keyframe at `key`."""
        frame = next(self._decode(self._peek() if key is None else self.packets(), key), None)
        self.stream.codec_context.flush_buffers()
        if frame is None:
            reason = _NEEDS_SEEKING if self.is_pipe else "; it may be damaged or truncated"
            raise LutbenchError(f"{self.path}: the video stream has no frames{reason}")
        first = 0 if frame.pts is None or guesses_times(self.stream) else frame.pts
        return format_of(frame, self.stream, stored_crop(self.container, self.stream.index)), first

    def first_packet(self, stream: Any) -> av.Packet | None:
        """A stream's next packet, if that is near. It stays there to be read."""
        size = 0
        for packet in self._peek():
            size += packet.size + 1024
            if packet.stream.index == stream.index or size > _MOST_PEEKED:
                return packet if packet.stream.index == stream.index else None
        return None

    def seek_before(self, key: int, *, with_sound: bool = False) -> None:
        """Go to the keyframe at `key`, or to some place before it."""
        # x264 before 2017 wrote this profile in a way of its own, which a decoder learns of only from the first frame.
        if self.stream.codec_context.name == "h264" and "4:4:4" in (self.stream.profile or ""):
            self.probe()
        lead = round(_SEEK_LEAD / self.time_base)
        # Some containers land after the place that was asked for.
        for target in (key - lead * with_sound, key - 2 * lead, -(1 << 40)):
            with suppress(av.FFmpegError):
                self.container.seek(target, stream=self.stream)
                self._peeked.clear()
                self._source = self._demux()
            found = self.first_packet(self.stream)
            if found and found.pts is not None and found.pts <= key - lead * (not found.is_keyframe):
                return

    def frames(
        self, layout: VideoFormat, on_other_packet: PacketSink | None = None, key: int | None = None
    ) -> Iterator[av.VideoFrame]:
        """Decode into `layout`, from the keyframe at `key` if one is given, each frame later than the last."""
        conform = Conformer(layout, self.stream, self._note_size)
        count_frames, previous = guesses_times(self.stream), None
        for frame in self._decode(self.packets(), key, on_other_packet):
            if frame.pts is None or count_frames:
                frame.pts = 0 if previous is None else previous + self.step
            elif previous is not None:
                frame.pts = max(frame.pts, previous + 1)
            frame.duration = frame.duration or self.step
            previous, end = frame.pts, frame.pts + frame.duration
            frame, self._reached = conform(frame), end
            yield frame

    def _decode(
        self, packets: Iterator[av.Packet], key: int | None, on_other_packet: PacketSink | None = None
    ) -> Iterator[av.VideoFrame]:
        started = False
        for packet in itertools.chain(packets, [None]):
            if packet is not None and packet.stream.index != self.stream.index:
                if on_other_packet:
                    on_other_packet(packet)
                continue
            # A capture may begin between keyframes. Those frames need pictures that it lacks.
            started = started or (packet is not None and packet.is_keyframe and key in (None, packet.pts))
            if key is not None and not started:
                continue
            try:
                frames = self.stream.decode(packet)
            except av.FFmpegError:
                frames = []
                if started:
                    self.found_damage()
            for frame in frames:
                if frame.is_corrupt and started:
                    self.found_damage()
                if started or not frame.is_corrupt:
                    yield frame

    def packets(self) -> Iterator[av.Packet]:
        """Those of every stream, from the current position."""
        while packet := self._peeked.popleft() if self._peeked else next(self._source, None):
            yield packet

    def _peek(self) -> Iterator[av.Packet]:
        yield from list(self._peeked)
        while packet := next(self._source, None):
            self._peeked.append(packet)
            yield packet

    def _demux(self) -> Any:
        packets, clock, timeline = self.container.demux(), Clock(), self.timeline
        restarts = self.container.format.name in RESTARTING_CLOCKS
        while True:
            # PyAV ends with an IndexError if a stream has turned up since the file was opened.
            with self._listening() as messages:
                try:
                    packet = next(packets, None)
                except IndexError:
                    packet = None
                except av.FFmpegError:
                    packet = None
                    timeline.add_break() if timeline else self.found_damage()
            if timeline:
                timeline.hear(messages)
            if packet is None:
                return
            if packet.size:
                shift = clock.continue_with(packet) if restarts else 0
                if timeline:
                    timeline.add(packet, shift)
                yield packet
