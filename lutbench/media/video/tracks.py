"""Carrying everything but the picture from one video file to another."""

import io
import logging
from collections.abc import Callable
from typing import Any

import av
from av.container import OutputContainer

from lutbench.media.video.reader import VideoReader

log = logging.getLogger(__name__)

Carrier = Callable[[Any], list[av.Packet]]  # an input packet, or None at the end -> output packets

# FFmpeg would put more than this in MP4 and MOV, but players would not play it.
_MPEG_AUDIO = ("aac", "ac3", "eac3", "alac", "mp3", "mp2")
_PLAYABLE_AUDIO = {
    "mp4": (*_MPEG_AUDIO, "opus", "flac"),
    "mov": (*_MPEG_AUDIO, "pcm_s16", "pcm_s24", "pcm_s32", "pcm_f32"),
}
_TEXT_CODEC = {"mp4": "mov_text", "mov": "mov_text", "matroska": "subrip", "webm": "webvtt"}
_LAYOUTS = {1: "mono", 2: "stereo", 3: "3.0", 4: "quad", 5: "5.0", 6: "5.1", 7: "6.1", 8: "7.1"}
_STALE_TAGS = (
    *("encoder", "major_brand", "minor_version", "compatible_brands", "vendor_id"),
    *("duration", "bps", "number_of_", "_statistics_", "alpha_mode"),
)


def lasting_tags(metadata: dict[str, str]) -> dict[str, str]:
    """The tags that describe the content, not the old encoding."""
    return {key: value for key, value in metadata.items() if not key.lower().startswith(_STALE_TAGS)}


def add_track(output: OutputContainer, reader: VideoReader, stream: Any) -> Carrier | None:
    """Add a counterpart of an audio, subtitle or attachment stream: a copy, or else a new encoding."""
    container = output.format.name
    if stream.type == "attachment" and container == "matroska":
        output.add_stream_from_template(stream)
    if stream.type not in ("audio", "subtitle"):
        return None
    name = stream.codec_context.codec.canonical_name if stream.codec_context else None
    if name and _can_copy(reader, stream, container):
        track, carrier = _copy(output, stream)
    elif name and stream.type == "audio":
        track, carrier = _encode_audio(output, reader, stream)
        log.info("%s: %s audio does not suit this container: writing %s", reader.path, name, track.name)
    elif name and stream.codec_context.codec.text_sub:
        track, carrier = _encode_text(output, stream)
    else:
        log.warning("%s: the output cannot hold %s stream %d", reader.path, stream.type, stream.index)
        return None
    track.metadata.update(lasting_tags(stream.metadata))
    track.disposition = stream.disposition.value
    return carrier


def _can_copy(reader: VideoReader, stream: Any, container: str) -> bool:
    name = stream.codec_context.codec.canonical_name
    came_from_the_same = reader.path.suffix.lower() == f".{container}"
    if stream.type == "audio" and not came_from_the_same and not name.startswith(_PLAYABLE_AUDIO.get(container, "")):
        return False
    # Muxers refuse some codecs only as they write their header, so write one.
    try:
        with av.open(io.BytesIO(), "w", format=container) as trial:
            trial.add_stream_from_template(stream)
            trial.start_encoding()
    except (ValueError, av.FFmpegError):
        return False
    return True


def _copy(output: OutputContainer, stream: Any) -> tuple[Any, Carrier]:
    track = output.add_stream_from_template(stream)
    has_edit_list = output.format.name in ("mp4", "mov")
    latest = None

    def carry(packet: av.Packet | None) -> list[av.Packet]:
        nonlocal latest
        if packet is None or packet.pts is None:
            return []
        # A trimmed MP4 hides its first packets. Elsewhere they would play, so keep only the decoder's run-up.
        if packet.is_discard and not has_edit_list and packet.pts * packet.time_base < -0.05:
            return []
        if stream.type == "audio" and latest is not None and packet.pts <= latest:
            packet.pts = latest + 1  # a recorder's clock jittered, and muxers refuse to go back
        latest = packet.dts = packet.pts
        packet.stream = track
        return [packet]

    return track, carry


def _encode_audio(output: OutputContainer, reader: VideoReader, stream: Any) -> tuple[Any, Carrier]:
    encoder = "libopus" if output.format.name == "webm" else "aac"
    channels = min(stream.channels, 8)
    rate = stream.rate if encoder == "aac" and stream.rate in (av.Codec("aac", "w").audio_rates or ()) else 48000
    track: Any = output.add_stream(encoder, rate, layout=_LAYOUTS[channels])
    track.bit_rate = min(128_000, 4 * rate) * channels

    def carry(packet: av.Packet | None) -> list[av.Packet]:
        with reader.errors("the audio is damaged"):
            frames = stream.decode(packet)
        return [out for frame in (frames if packet else [*frames, None]) for out in track.encode(frame)]

    return track, carry


def _encode_text(output: OutputContainer, stream: Any) -> tuple[Any, Carrier]:
    track: Any = output.add_stream(_TEXT_CODEC[output.format.name], time_base=stream.time_base)
    stream.codec_context.open(strict=False)
    track.codec_context.subtitle_header = stream.codec_context.subtitle_header

    def carry(packet: av.Packet | None) -> list[av.Packet]:
        cue = stream.codec_context.decode2(packet) if packet else None
        if packet is None or not cue:
            return []
        encoded = track.codec_context.encode_subtitle(cue)
        encoded.stream, encoded.time_base = track, packet.time_base
        encoded.pts = encoded.dts = packet.pts
        encoded.duration = packet.duration
        return [encoded]

    return track, carry
