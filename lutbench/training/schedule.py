"""Learning-rate schedules, as functions of the step so that they need no stored state."""

import math
from collections.abc import Sequence


def cosine(step: int, periods: Sequence[int], floor: float) -> float:
    """A factor that falls from 1 to `floor` over each period in turn, then stays there."""
    for period in periods:
        if step < period:
            return floor + (1 - floor) * (1 + math.cos(math.pi * step / period)) / 2
        step -= period
    return floor
