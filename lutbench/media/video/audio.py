"""Encoding sound anew, with every channel kept."""

import math
from collections import Counter, defaultdict
from contextlib import suppress
from fractions import Fraction
from typing import Any

import av
import numpy as np
from av.container import OutputContainer

from lutbench.media.video.reader import RESTARTING_CLOCKS, VideoReader
from lutbench.media.video.timeline import Window

# The layouts that AAC and Opus both have. Encoders would mix any other, and low-pass what they take for a subwoofer.
_SURROUND = ("3.0", "quad", "5.0", "5.1", "6.1", "7.1")
_JITTER = 0.02  # seconds by which a recorder's times may stray before they mean a gap


class SoundSurvey:
    """Finds the tracks whose channels or rate change on the way, as in broadcasts and joined recordings."""

    def __init__(self, reader: VideoReader) -> None:
        self._may_change = reader.container.format.name in RESTARTING_CLOCKS
        self._packets: Counter[int] = Counter()
        self._forms: dict[int, set[tuple[int, str, int]]] = defaultdict(set)

    def add(self, packet: Any) -> None:
        stream = packet.stream
        if self._may_change and stream.type == "audio" and stream.codec_context:
            self._packets[stream.index] += 1
            if self._packets[stream.index] % 8 == 1:
                with suppress(av.FFmpegError):
                    forms = ((f.layout.nb_channels, f.layout.name, f.rate) for f in packet.decode())
                    self._forms[stream.index].update(forms)

    @property
    def changing(self) -> dict[int, str]:
        """The widest layout of each."""
        return {index: max(forms)[1] for index, forms in self._forms.items() if len(forms) > 1}


class AudioEncoder:
    """One input track as one output track, or as one for each channel if the encoder lacks its layout."""

    def __init__(
        self,
        output: OutputContainer,
        reader: VideoReader,
        stream: Any,
        window: Window | None,
        widest: str | None = None,
        lossless: str | None = None,
    ) -> None:
        layout, rate = (widest, 48000) if widest else (stream.layout.name, stream.rate)
        self._reader, self._stream, self._window, self._layout = reader, stream, window, av.AudioLayout(layout)
        channels, encoder = self._layout.nb_channels, lossless or ("libopus" if output.format.name == "webm" else "aac")
        rates = av.Codec(encoder, "w").audio_rates
        self._rate = rate if lossless or (encoder == "aac" and rate in (rates or ())) else 48000
        name = {1: "mono", 2: "stereo"}.get(channels, layout if lossless else layout.removesuffix("(side)"))
        names = [name] if lossless or channels <= 2 or name in _SURROUND else ["mono"] * channels
        self._format = stream.format.packed.name if lossless else "flt"
        self.tracks: list[Any] = [output.add_stream(encoder, self._rate, layout=name) for name in names]
        for track in self.tracks:
            if not lossless:
                track.bit_rate = min(128_000, 4 * self._rate) * track.channels
            elif not encoder.startswith("pcm"):
                track.format = stream.format.name
        self._resampler: av.AudioResampler | None = None
        self._form: object = None
        self._position: int | None = None  # of the next sample, on the input's clock

    def __call__(self, packet: av.Packet | None) -> list[av.Packet]:
        if packet and self._window and not self._window.is_near(packet):
            return []
        frames = []
        try:
            frames = self._stream.decode(packet)
        except av.FFmpegError:
            if self._form:  # a capture may begin inside a packet
                self._reader.found_damage(part="audio")
        done = []
        for frame in frames:
            if (form := (frame.format.name, frame.layout.name, frame.rate)) != self._form:
                done += self._resampler.resample(None) if self._resampler else []
                self._form, self._resampler = form, av.AudioResampler(self._format, self._layout, self._rate)
            assert self._resampler
            done += self._resampler.resample(frame)
        if packet is None and self._resampler:
            done += self._resampler.resample(None)
        packets = [encoded for frame in done for encoded in self._place(frame)]
        return packets if packet else packets + self._flush()

    def rehearsal(self) -> list[av.Packet]:
        silence = av.AudioFrame(self._format, "mono", 1).to_ndarray().dtype
        return self._encode(np.zeros((4096, self._layout.nb_channels), silence), 0) + self._flush()

    def _place(self, frame: av.AudioFrame) -> list[av.Packet]:
        """Encode the samples that lie in the window, and after those before them."""
        expected = self._position
        start = (expected or 0) if frame.pts is None else round(frame.pts * (frame.time_base or 0) * self._rate)
        if expected is not None and abs(start - expected) < _JITTER * self._rate:
            start = expected
        low, high = start if expected is None else max(start, expected), start + frame.samples
        self._position, origin = max(low, high), 0
        if self._window:
            origin = round(self._window.start * self._rate)
            low, high = max(low, origin), math.ceil(min(high, self._window.end * self._rate))
        samples = frame.to_ndarray().reshape(frame.samples, -1)
        return self._encode(samples[low - start : high - start], low - origin) if low < high else []

    def _encode(self, samples: np.ndarray, pts: int) -> list[av.Packet]:
        """(samples, channels)"""
        packets = []
        for track, part in zip(self.tracks, np.split(samples, len(self.tracks), axis=1), strict=True):
            frame = av.AudioFrame.from_ndarray(part.reshape(1, -1).copy(), self._format, track.layout.name)
            frame.rate, frame.time_base, frame.pts = self._rate, Fraction(1, self._rate), pts
            packets += track.encode(frame)
        return packets

    def _flush(self) -> list[av.Packet]:
        return [packet for track in self.tracks for packet in track.encode(None)]
