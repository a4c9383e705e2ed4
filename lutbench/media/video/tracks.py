"""Carrying everything but the picture from one video file to another."""

import io
import logging
from pathlib import Path
from typing import Any, Protocol

import av
from av.container import OutputContainer

from lutbench.media.video.audio import AudioEncoder
from lutbench.media.video.reader import VideoReader
from lutbench.media.video.timeline import Window

log = logging.getLogger(__name__)

# FFmpeg would put more than this in MP4 and MOV, but players would not play it.
_MPEG_AUDIO = ("aac", "ac3", "eac3", "alac", "mp3", "mp2")
_PLAYABLE_AUDIO = {
    "mp4": (*_MPEG_AUDIO, "opus", "flac"),
    "mov": (*_MPEG_AUDIO, "pcm_s16", "pcm_s24", "pcm_s32", "pcm_f32"),
}
_TEXT_CODEC = {"mp4": "mov_text", "mov": "mov_text", "matroska": "subrip", "webm": "webvtt"}
_CUT_EXACTLY = ("pcm_s", "pcm_u", "pcm_f", "flac", "alac")  # lossless, so encoding them again costs nothing
_RUN_UP = 0.05  # seconds of sound that a decoder needs before the first sample
_STALE_TAGS = (
    *("encoder", "major_brand", "minor_version", "compatible_brands", "vendor_id"),
    *("duration", "bps", "number_of_", "_statistics_", "alpha_mode", "timecode"),
)


class Carrier(Protocol):
    tracks: list[Any]

    def __call__(self, packet: av.Packet | None) -> list[av.Packet]:
        """The output's packets for one of the input's, or for None at the end."""

    def rehearsal(self) -> list[av.Packet]:
        """A moment of the track, to try a container with, in place of any call."""


def lasting_tags(metadata: dict[str, str]) -> dict[str, str]:
    """The tags that describe the content, not the old encoding."""
    return {key: value for key, value in metadata.items() if not key.lower().startswith(_STALE_TAGS)}


def add_track(
    output: OutputContainer, reader: VideoReader, stream: Any, window: Window | None, widest: str | None
) -> Carrier | None:
    """Add a counterpart of an audio, subtitle or attachment stream: a copy, or else a new encoding.

    `widest` is the layout to give to sound that changes its own.
    """
    container = output.format.name
    if stream.type == "attachment" and container == "matroska":
        output.add_stream_from_template(stream)
    if stream.type not in ("audio", "subtitle") or stream.codec_context is None:
        return None
    name, is_audio = stream.codec_context.codec.canonical_name, stream.type == "audio"
    can_copy = not widest and _can_copy(reader, stream, container)
    carrier: Carrier
    if can_copy and window and name.startswith(_CUT_EXACTLY):
        carrier = AudioEncoder(output, reader, stream, window, lossless=name)
    elif can_copy:
        carrier = _Copy(output, stream, window, reader.first_packet(stream) if is_audio else None)
    elif is_audio and stream.channels:
        carrier = AudioEncoder(output, reader, stream, window, widest)
    elif not is_audio and stream.codec_context.codec.text_sub:
        carrier = _TextEncoder(output, stream, window)
    else:
        return None
    for track in carrier.tracks:
        track.metadata.update(lasting_tags(stream.metadata))
    carrier.tracks[0].disposition = stream.disposition.value
    return carrier


def report(path: Path, stream: Any, carrier: Carrier | None) -> None:
    """Tell the user of a track that is lost or changed."""
    if carrier is None and stream.type in ("audio", "subtitle"):
        log.warning("%s: the output cannot hold %s stream %d", path, stream.type, stream.index)
    elif isinstance(carrier, AudioEncoder):
        was, now = (each.codec_context.codec.canonical_name for each in (stream, carrier.tracks[0]))
        apart = f", with a track for each of its {len(carrier.tracks)} channels" * (len(carrier.tracks) > 1)
        if was != now:
            log.info("%s: %s audio does not suit this container as it is: writing %s%s", path, was, now, apart)


def _can_copy(reader: VideoReader, stream: Any, container: str) -> bool:
    name = stream.codec_context.codec.canonical_name
    # What came in such a file stays, but for the PCM in some cameras' MP4, which browsers do not play.
    stays = reader.path.suffix.lower() == f".{container}" and not (container == "mp4" and name.startswith("pcm"))
    if stream.type == "audio" and not stays and not name.startswith(_PLAYABLE_AUDIO.get(container, "")):
        return False
    # Muxers refuse some tracks only as they write their header or their trailer, so write both.
    try:
        with av.open(io.BytesIO(), "w", format=container) as trial:
            copy = _Copy(trial, stream, None, reader.first_packet(stream) if stream.type == "audio" else None)
            trial.start_encoding()
            trial.mux(copy.rehearsal())
    except (ValueError, av.FFmpegError):
        return False
    return True


class _Copy:
    def __init__(self, output: OutputContainer, stream: Any, window: Window | None, sample: av.Packet | None) -> None:
        self.tracks = [output.add_stream_from_template(stream)]
        self._is_audio, self._window, self._sample = stream.type == "audio", window, sample
        self._has_edit_list = output.format.name in ("mp4", "mov")
        self._latest: int | None = None

    def __call__(self, packet: av.Packet | None) -> list[av.Packet]:
        if packet is None or packet.pts is None:
            return []
        # A trimmed MP4 hides its first packets. Elsewhere they would play, so keep only the decoder's run-up.
        if packet.is_discard and not self._has_edit_list and packet.pts * packet.time_base < -_RUN_UP:
            return []
        if self._window and not (self._move_sound if self._is_audio else _move_cue)(packet, self._window):
            return []
        if self._is_audio and self._latest is not None and packet.pts <= self._latest:
            packet.pts = self._latest + 1  # a recorder's clock jittered, and muxers refuse to go back
        self._latest = packet.dts = packet.pts
        packet.stream = self.tracks[0]
        return [packet]

    def _move_sound(self, packet: Any, window: Window) -> bool:
        """An edit list cuts inside packets, and hides the decoder's run-up. Other files take the nearest packets."""
        start, length = packet.pts * packet.time_base, (packet.duration or 0) * packet.time_base
        packet.pts -= round(window.start / packet.time_base)
        if not self._has_edit_list:
            return window.start <= start + length / 2 < window.end
        if start + length > window.end:
            packet.duration = max(1, round((window.end - start) / packet.time_base))
        return start + length > window.start - _RUN_UP and start < window.end

    def rehearsal(self) -> list[av.Packet]:
        if self._sample is None:
            return []
        packet: Any = av.Packet(bytes(self._sample))
        packet.stream, packet.time_base, packet.is_keyframe = self.tracks[0], self._sample.time_base, True
        packet.pts, packet.dts, packet.duration = 0, 0, self._sample.duration or 0
        return [packet]


def _move_cue(packet: Any, window: Window) -> bool:
    """Put a subtitle on the window's clock, and say whether any of it is left."""
    start, length = packet.pts * packet.time_base, (packet.duration or 0) * packet.time_base
    low, high = (round(window.place(time) / packet.time_base) for time in (start, start + length))
    packet.pts, packet.duration = low, high - low
    return low < high or (not length and window.start <= start < window.end)


class _TextEncoder:
    def __init__(self, output: OutputContainer, stream: Any, window: Window | None) -> None:
        self._decoder, self._window = stream.codec_context, window
        self.tracks: list[Any] = [output.add_stream(_TEXT_CODEC[output.format.name], time_base=stream.time_base)]
        self._decoder.open(strict=False)
        self.tracks[0].codec_context.subtitle_header = self._decoder.subtitle_header

    def __call__(self, packet: av.Packet | None) -> list[av.Packet]:
        cue = self._decoder.decode2(packet) if packet else None
        if packet is None or not cue or (self._window and not _move_cue(packet, self._window)):
            return []
        encoded = self.tracks[0].codec_context.encode_subtitle(cue)
        encoded.stream, encoded.time_base = self.tracks[0], packet.time_base
        encoded.pts = encoded.dts = packet.pts
        encoded.duration = packet.duration
        return [encoded]

    def rehearsal(self) -> list[av.Packet]:
        return []
