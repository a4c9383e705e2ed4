"""Opening and decoding a video file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.stream import Disposition

from lutbench.colour import hdr
from lutbench.errors import LutbenchError
from lutbench.media.files import StrPath, existing_file
from lutbench.media.orientation import Orientation
from lutbench.media.picture import MAX_SIDE
from lutbench.media.truncation import is_truncated

# Playlists and scripts (HLS, concat) are left out: they make FFmpeg open whatever they name.
_DEMUXERS = "mov,matroska,avi,mpegts,mpeg,mxf,flv,asf,gif,yuv4mpegpipe,ogg,dv,nut,ivf"
_NOT_FOOTAGE = Disposition.attached_pic | Disposition.timed_thumbnails

# Matrix coefficients, numbered as in ITU-T H.273.
RGB_MATRIX, BT709_MATRIX, UNSPECIFIED, BT601_MATRIX, BT2020_MATRIX = 0, 1, 2, 6, 9
LIMITED_RANGE, FULL_RANGE = 1, 2


@dataclass(frozen=True)
class VideoFormat:
    """How a clip's frames are stored and shown. Colour tags are H.273 codes."""

    width: int
    height: int
    pixel_format: str
    matrix: int
    full_range: bool
    primaries: int = UNSPECIFIED
    transfer: int = UNSPECIFIED
    display_matrix: tuple[int, ...] | None = None
    pixel_aspect: Fraction | None = None

    @property
    def bits(self) -> int:
        return max(8, *(part.bits for part in av.VideoFormat(self.pixel_format).components))

    @property
    def has_alpha(self) -> bool:
        return any(part.is_alpha for part in av.VideoFormat(self.pixel_format).components)

    @property
    def is_hdr(self) -> bool:
        return self.transfer in hdr.HDR_NAMES

    @property
    def color_range(self) -> int:
        return FULL_RANGE if self.full_range else LIMITED_RANGE

    @property
    def orientation(self) -> Orientation:
        return Orientation.from_display_matrix(self.display_matrix) if self.display_matrix else Orientation()

    @property
    def upright_size(self) -> tuple[int, int]:
        """(height, width)"""
        return (self.width, self.height) if self.orientation.transpose else (self.height, self.width)


def assumed_matrix(width: int, height: int, primaries: int = UNSPECIFIED) -> int:
    """The matrix that players use for a file that names none: BT.709 from HD up, BT.601 below."""
    if primaries == hdr.BT2020:
        return BT2020_MATRIX
    return BT709_MATRIX if width >= 1280 or height > 576 else BT601_MATRIX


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

    def format_of(self, frame: av.VideoFrame) -> VideoFormat:
        """The clip's format, from its first frame: only frames carry all of it."""
        is_rgb = frame.format.is_rgb or frame.format.has_palette
        matrix = RGB_MATRIX if is_rgb else frame.colorspace
        if not is_rgb and matrix in (RGB_MATRIX, UNSPECIFIED, 3):
            matrix = assumed_matrix(frame.width, frame.height, frame.color_primaries)
        full_range = is_rgb or frame.color_range == FULL_RANGE
        if frame.color_range not in (LIMITED_RANGE, FULL_RANGE):
            full_range |= frame.format.name.startswith(("yuvj", "gray"))
        display = frame.side_data.get("DISPLAYMATRIX")
        # H.273 reserves 0 and 3, which some encoders write when they mean "unspecified".
        primaries, transfer = (
            UNSPECIFIED if t in (0, 3) else t for t in (frame.color_primaries, frame.color_trc)
        )
        return VideoFormat(
            frame.width,
            frame.height,
            frame.format.name,
            matrix,
            full_range,
            primaries,
            transfer,
            tuple(np.frombuffer(bytes(display), np.int32).tolist()) if display else None,
            self.stream.sample_aspect_ratio or None,
        )

    def frames(self, on_other_packet: Callable[[av.Packet], None] | None = None) -> Iterator[av.VideoFrame]:
        """Decode from the current position. Every frame gets a timestamp later than the one before."""
        step = max(1, round(1 / (self.rate * self.time_base)))
        # AVI stores no presentation times: FFmpeg's guesses follow the order of decoding.
        guessed = self.container.format.name == "avi"
        previous = None
        for packet in self._packets(everything=on_other_packet is not None):
            if packet.stream.index != self.stream.index:
                if on_other_packet and packet.size:
                    on_other_packet(packet)
                continue
            with self.errors():
                decoded = self.stream.decode(packet)
            for frame in decoded:
                if frame.is_corrupt:
                    raise LutbenchError(f"{self.path}: the video is damaged at {frame.time or 0:.2f} s")
                pts = frame.dts if guessed and self.stream.has_b_frames else frame.pts
                if previous is None and guessed and self.stream.has_b_frames:
                    lag = pts or 0
                elif previous is None:
                    lag = 0
                if pts is None:
                    frame.pts = 0 if previous is None else previous + step
                else:
                    frame.pts = pts - lag if previous is None else max(pts - lag, previous + 1)
                previous = frame.pts
                yield frame

    def _packets(self, everything: bool) -> Iterator[av.Packet]:
        with self.errors():
            yield from self.container.demux() if everything else self.container.demux(self.stream)

    def first(self, frames: Iterator[av.VideoFrame]) -> av.VideoFrame:
        frame = next(frames, None)
        if frame is None:
            raise LutbenchError(f"{self.path}: the video stream has no frames")
        return frame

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
        if not key_times or len(set(times)) < len(shown) or self.container.format.name == "avi":
            return list(range(len(shown))), []
        # Frames shown before the first keyframe depend on pictures that are not in the file.
        return sorted(time for time in times if time >= key_times[0]), key_times
