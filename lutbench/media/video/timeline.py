"""What a file's packets tell without being decoded: when its frames are, and whether any are missing."""

import re
from collections import defaultdict
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer

from lutbench.media.video.messages import Message
from lutbench.media.video.structure import CHECKS

_FRAMES_ONLY = {"yuv4mpegpipe": 0, "dv": 0, "ivf": 12}  # such files end with a frame, behind a header this long
_MILD_COMPLAINTS = ("edit unit sync lost", "syncing from")  # of MXF and NUT, below the level of errors
_LOST_PACKET = re.compile(r"Packet corrupt \(stream = (\d+), dts = (\d+)")
_NEARBY = 3  # packets: parsers hand one over a little after it is read


class Entry(NamedTuple):
    """One packet of the picture. Times are in the stream's ticks."""

    pts: int | None
    dts: int | None
    shift: int  # what was added to both, where the clock had restarted
    duration: int
    end: int  # in the file, or 0 if that is not known
    is_keyframe: bool
    is_shown: bool


class Index(NamedTuple):
    times: list[int]  # of every frame, in order
    keys: list[int]  # of the keyframes; none if the times are estimates
    can_seek: bool = False  # otherwise the way to a keyframe is to read up to it


class Window(NamedTuple):
    """The part of a file that is kept, in seconds on its own clock."""

    start: Fraction
    end: Fraction | float  # infinite if the sound may outlast the picture, as it did in the file
    skipped: Fraction  # from the file's first frame to `start`

    def place(self, time: Fraction) -> Fraction | float:
        """The nearest time in it, from its start."""
        return min(max(time, self.start), self.end) - self.start

    def is_near(self, packet: av.Packet) -> bool:
        """Within a second of it, which is enough for any sound decoder to settle."""
        return packet.pts is None or self.start - 1 < packet.pts * packet.time_base < self.end + 1


class Timeline:
    """Takes note of the packets and of FFmpeg's complaints as a file is read."""

    def __init__(self, container: InputContainer, stream: av.VideoStream, step: int) -> None:
        self.stream, self.step = stream, step
        self.demuxer = container.format.name
        self._stated_end = (container.duration or 0) / av.time_base / (stream.time_base or 1)
        self.entries: list[Entry] = []
        self._listed = len(stream.index_entries) if self.demuxer.startswith(("avi", "mov")) else 0
        self._sound: dict[int, list[int]] = defaultdict(list)
        self._latest = Fraction(0)
        self._complaints: list[int] = []  # how many entries there were at each
        self._broken: list[int] = []  # the same, for damage that is certain
        self._interrupted: set[int | None] = set()  # the stored dts where a transport stream's counter jumps

    def add(self, packet: av.Packet, shift: int) -> None:
        if packet.is_corrupt and self.demuxer != "mpegts":
            self.add_break()
        if self.demuxer == "nut":  # its length is that of its longest stream
            self._latest = max(self._latest, (packet.pts or 0) * packet.time_base)
        if packet.stream.index == self.stream.index:
            end = 0 if packet.pos is None else packet.pos + packet.size
            shown = not packet.is_discard
            self.entries.append(
                Entry(packet.pts, packet.dts, shift, packet.duration or 0, end, packet.is_keyframe, shown)
            )
        elif packet.stream.type == "audio" and packet.pts is not None:
            self._sound[packet.stream.index].append(packet.pts)

    def add_break(self) -> None:
        self._broken.append(len(self.entries))

    def hear(self, messages: list[Message]) -> None:
        for level, speaker, text in messages:
            if self.demuxer == "mpegts":
                if (lost := _LOST_PACKET.match(text)) and int(lost[1]) == self.stream.index:
                    self._interrupted.add(int(lost[2]))
            elif speaker == self.demuxer and (level <= av.logging.ERROR or text.startswith(_MILD_COMPLAINTS)):
                self._complaints.append(len(self.entries))

    def index(self, first: int) -> Index:
        """Where the file does not store the times, they follow from the `first` frame's, and there are no keyframes."""
        start = next((at for at, entry in enumerate(self.entries) if entry.is_keyframe), 0)
        shown = [entry.pts for entry in self.entries[start:] if entry.is_shown]
        times = sorted({time for time in shown if time is not None})
        keys = [entry.pts for entry in self.entries if entry.is_keyframe and entry.pts is not None]
        if len(times) < len(shown) or guesses_times(self.stream):
            return Index([first + number * self.step for number in range(len(shown))], [])
        can_seek = self.demuxer not in ("avi", "mpeg") and not any(entry.shift for entry in self.entries)
        # Frames shown before the first keyframe depend on pictures that are not in the file.
        return Index([time for time in times if not keys or time >= keys[0]], keys, can_seek)

    def damage(self, path: Path | None, finished: bool) -> float | None:
        """Seconds from the first frame to the first damage, if there is any. A pipe has no `path`.

        A gap in the times proves nothing, as rates may vary. It takes a complaint or a broken structure too.
        """
        found = [*self._broken, *self._confirmed_complaints(finished), *self._lost_transport_packets()]
        if finished and (missing := self._first_missing(path)) is not None:
            found.append(missing)
        if path and (check := CHECKS.get(self.demuxer.split(",")[0])):
            with path.open("rb") as file:
                position = check(file, path.stat().st_size)
            if position is not None and (finished or position < max(entry.end for entry in self.entries)):
                found.append(self._entries_before(position))
        if not found:
            return None
        times = self._times(self.entries[: min(found)])
        return float((times[-1] + self.step - times[0]) * (self.stream.time_base or 1)) if len(times) else 0.0

    @staticmethod
    def _times(entries: list[Entry]) -> np.ndarray:
        return np.sort(
            [time for entry in entries if (time := entry.dts if entry.pts is None else entry.pts) is not None]
        )

    def _entries_before(self, position: int) -> int:
        return next((at for at, entry in enumerate(self.entries) if entry.end > position), len(self.entries))

    def _confirmed_complaints(self, finished: bool) -> list[int]:
        """None if the clip is steady and as long as it claims: then the complaint was about something else."""
        if not self._complaints:
            return []
        heard, times = self._complaints[0], self._times(self.entries)
        if len(times) and times[0] > 1.5 * self.step and heard <= _NEARBY:  # the start itself is lost
            return [0]
        # FFmpeg reads ahead as it opens a file, so the place may lie well after an early complaint.
        if later := [gap for gap in _gaps(times) if gap >= heard - 8 * _NEARBY]:
            return [heard if heard > _NEARBY else later[0]]
        # NUT and Ogg state no length: FFmpeg measures what is there.
        is_stated = self._stated_end and len(times) and self.demuxer not in ("nut", "ogg")
        is_short = finished and not (is_stated and times[-1] + 1.5 * self.step > self._stated_end)
        if is_short or any(_gaps(np.array(times)) for times in self._sound.values()):
            return [heard or len(self.entries)]
        return []

    def _lost_transport_packets(self) -> list[int]:
        """The counter also jumps where two recordings are joined, but then a keyframe follows and no time is lost."""
        if not self._interrupted:
            return []
        timed = [(at, entry.dts, entry.shift) for at, entry in enumerate(self.entries) if entry.dts is not None]
        gaps = {timed[gap][0] for gap in _gaps(np.array([dts for _, dts, _ in timed]))}
        is_steady = len(gaps) <= len(self._interrupted)
        places, joins = dict[int, int](), set()
        for at, dts, shift in timed:
            if dts - shift in self._interrupted:
                after = self.entries[at + 1 : at + _NEARBY]
                has_gap = is_steady and any(at + ahead in gaps for ahead in range(_NEARBY))
                if any(entry.shift != shift or (entry.is_keyframe and not has_gap) for entry in after):
                    joins.add(dts - shift)
                places.setdefault(dts - shift, at)
        return [at for dts, at in places.items() if dts not in joins]

    def _first_missing(self, path: Path | None) -> int | None:
        """By what the container says it holds."""
        count, stream = len(self.entries), self.stream
        unread = path.stat().st_size - max((entry.end for entry in self.entries), default=0) if path else None
        # A capture may begin between keyframes, but then the container does not call its first frame one.
        for first, key in zip(self.entries[:1], stream.index_entries, strict=False):
            if key.is_keyframe and not first.is_keyframe and key.timestamp in (first.pts, first.dts):
                return 0
        if count < self._listed:
            ends = {entry.end for entry in self.entries}
            slack = 8 * (self.demuxer == "avi")  # its index points at each chunk's header
            listed = (entry.pos + slack + entry.size for entry in stream.index_entries)
            return next((at for at, end in enumerate(listed) if end not in ends), count)
        if self.demuxer in ("avi", "ivf") and count and stream.frames < 1 << 30:  # or it was written to a pipe
            # The length also counts the empty frames with which a still picture may end, so an index overrules it.
            has_index = count == self._listed and (unread or 0) >= 16 * count
            if (self.entries[-1].dts or 0) + self.step < stream.frames and not has_index:
                return count
        if self.demuxer == "nut" and self._latest + Fraction(1, 4) < self._stated_end * (stream.time_base or 1):
            return count
        if self.demuxer == "mxf" and sum(e.duration or self.step for e in self.entries) < (stream.duration or 0):
            return next(iter(_gaps(self._times(self.entries))), count)
        return count if unread is not None and unread != _FRAMES_ONLY.get(self.demuxer, unread) else None


def guesses_times(stream: av.VideoStream) -> bool:
    """AVI stores no presentation times, and FFmpeg's guesses for reordered frames are out of order."""
    return stream.container.format.name == "avi" and stream.codec_context.has_b_frames


def _gaps(times: np.ndarray) -> list[int]:
    """The positions of the times that come well after the usual step."""
    steps = np.diff(times)
    return (np.flatnonzero(steps > 1.5 * np.median(steps)) + 1).tolist() if len(steps) else []
