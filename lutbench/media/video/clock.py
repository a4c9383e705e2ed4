"""MPEG streams are joined by concatenation, and each part then starts its clock again."""

from collections import defaultdict
from fractions import Fraction

import av

_BACKWARD, _FORWARD = Fraction(1, 5), 10  # seconds; a larger step is a new recording


class Clock:
    """Shifts the packets of each later part to follow the one before, all streams alike."""

    def __init__(self) -> None:
        self._offsets = [Fraction(0)]  # of each part
        self._part: dict[int, int] = defaultdict(int)  # of each stream
        self._expected: dict[int, Fraction] = {}

    def continue_with(self, packet: av.Packet) -> int:
        """Shift a packet, and say by how many of its ticks."""
        if packet.dts is None or packet.pts is None or packet.stream.type not in ("video", "audio"):
            return 0
        stream, time = packet.stream.index, packet.dts * packet.time_base
        expected = self._expected.get(stream)
        if expected is None:
            self._part[stream] = len(self._offsets) - 1
        elif not -_BACKWARD < time + self._offsets[self._part[stream]] - expected < _FORWARD:
            self._part[stream] += 1
            if self._part[stream] == len(self._offsets):
                self._offsets.append(expected - time)
        shift = round(self._offsets[self._part[stream]] / packet.time_base)
        packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
        self._expected[stream] = (packet.dts + (packet.duration or 0)) * packet.time_base
        return shift
