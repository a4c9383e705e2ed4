"""Times in a clip, as people type them."""

import math
import re
from fractions import Fraction
from typing import NamedTuple

from lutbench.errors import LutbenchError

_TIMECODE = re.compile(r"(\d{1,2})[:;]([0-5]\d)[:;]([0-5]\d)([:;])(\d{2,3})")


class Timecode(NamedTuple):
    """SMPTE's HH:MM:SS:FF. Drop-frame counting, written with a semicolon, skips numbers to keep up with the clock."""

    hours: int
    minutes: int
    seconds: int
    frames: int
    drop: bool = False

    @classmethod
    def read(cls, text: str) -> "Timecode | None":
        match = _TIMECODE.fullmatch(text.strip())
        return cls(int(match[1]), int(match[2]), int(match[3]), int(match[5]), match[4] == ";") if match else None

    def __str__(self) -> str:
        return f"{self.hours:02}:{self.minutes:02}:{self.seconds:02}{';' if self.drop else ':'}{self.frames:02}"

    def count(self, rate: Fraction) -> int:
        """Frames since 00:00:00:00."""
        minutes = 60 * self.hours + self.minutes
        return (60 * minutes + self.seconds) * _base(rate) + self.frames - self._skip(rate) * (minutes - minutes // 10)

    def plus(self, frames: int, rate: Fraction) -> "Timecode":
        base, skip = _base(rate), self._skip(rate)
        tens, rest = divmod(self.count(rate) + frames, 600 * base - 9 * skip)
        rest += skip * (max(rest - skip, 0) // (60 * base - skip))
        seconds = 600 * tens + rest // base
        return Timecode(seconds // 3600 % 24, seconds // 60 % 60, seconds % 60, rest % base, self.drop)

    def frame_in(self, rate: Fraction, first: "Timecode | None" = None) -> int:
        """The frame with this label in a clip that starts at `first`. An earlier label counts from the first frame."""
        if self.frames >= _base(rate):
            raise LutbenchError(f"{self} is no timecode at {float(rate):.4g} frames a second")
        if first is None:
            return self.count(rate)
        count = self._replace(drop=first.drop).count(rate)
        return count - first.count(rate) if count >= first.count(rate) else count

    def _skip(self, rate: Fraction) -> int:
        """How many numbers are left out at the start of nine minutes in ten."""
        return _base(rate) // 15 if self.drop and _base(rate) % 30 == 0 else 0


Time = float | Timecode  # a float is seconds from the first frame


def _base(rate: Fraction) -> int:
    return max(1, round(rate))


def read_time(value: Time | str) -> Time:
    """From seconds, MINUTES:SECONDS, HOURS:MINUTES:SECONDS or a timecode. Raises ValueError for anything else."""
    text = str(value)
    if timecode := Timecode.read(text):
        return timecode
    parts = [float(part) for part in text.removesuffix("s").split(":")]
    if len(parts) > 3 or not all(math.copysign(1, part) > 0 and math.isfinite(part) for part in parts):
        raise ValueError(text)
    return sum(part * 60**place for place, part in enumerate(reversed(parts)))


def show_time(time: Time) -> str:
    """In a form that `read_time` reads: 12.48 s is 0:12.48."""
    if isinstance(time, Timecode):
        return str(time)
    minutes, hundredths = divmod(round(max(time, 0) * 100), 6000)
    whole = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else minutes
    return f"{whole}:{hundredths / 100:05.2f}"
