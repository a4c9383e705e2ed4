"""Hold exposure steady along a shot.

A frame's level is split in two. The light is what changes across the whole picture at once; it is followed promptly,
but for flashes and fades. The rest is what the camera is pointed at, which is followed slowly, and not at all if it
passes within a second or so. Levels are base-2 logarithms of the mean code value.
"""

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from lutbench.footage.blank import BLACK

PASSING_SECONDS = 1.5
"""What lasts less than this is a flash or something going by."""

EASING_SECONDS = 1.0
"""A change of subject is eased in over this long, before and after."""

_SETTLING_SECONDS = 0.25  # the same for a change of light
_SUDDEN_LIGHT, _SUDDEN_SUBJECT = 0.15, 0.6  # steps in level of more than about this are not eased
_ALIKE = 0.12  # subjects whose levels differ by about this much are averaged
_FASTEST_RATE = 60  # beyond it the spans are shorter, which bounds the frames that are held
_FADE_DEPTH = 3.0  # a steady fall in level of this much, to black or to the end of a shot, is a fade


@dataclass(eq=False)
class Sight:
    """One frame, as steadying sees it."""

    level: float
    #: The part of its level that is the light's, counted from any start. 0 leaves all of it to the subject.
    light: float
    #: What is to be steadied. It is only passed on.
    value: Any
    fading: bool = False
    #: The median subject and the median light around it, once they are known.
    medians: tuple[float, float] | None = None


@dataclass(frozen=True)
class Blend:
    """What to expose a frame for: a weighted mean of values, under this light."""

    values: list[Any]
    weights: np.ndarray
    light: float


def light_step(before: np.ndarray, after: np.ndarray) -> float:
    """How far the light changed between two `(h, w)` thumbnails in [0, 1]: what most of their pixels agree on."""
    ratios = np.log2((after + BLACK / 2) / (before + BLACK / 2)).ravel()
    ratios.sort()
    low, step, high = ratios[[len(ratios) // 4, len(ratios) // 2, 3 * len(ratios) // 4]].tolist()
    # Motion scatters the ratios, and a step that is small beside that scatter is chance.
    return step**3 / (step**2 + (0.08 * (high - low)) ** 2 + 1e-12)


def reach(rate: float) -> int:
    """How many frames either way have a say in a frame's exposure."""
    return _frames(PASSING_SECONDS, rate) + _frames(EASING_SECONDS, rate)


def steadied(shot: Iterable[Sight], rate: float) -> Iterator[Blend]:
    """One blend for each frame of a shot. It reads `reach(rate)` frames ahead."""
    radius, shot = reach(rate), iter(shot)
    near = list(itertools.islice(shot, radius + 1))
    position, held = 0, None
    while position < len(near):
        _mark_fades(near, position)
        if not near[position].fading:
            held = blend = _blend(near, position, rate)
        else:
            # A fade out keeps the exposure that it started with. A fade in has the one that it will end with.
            held = None if near[position].level < math.log2(BLACK) else held
            end = next((index for index in range(position, len(near)) if not near[index].fading), len(near) - 1)
            blend = held or _blend(near, end, rate, keep=False)
        yield blend
        near += itertools.islice(shot, 1)
        if position == radius:
            del near[0]
        else:
            position += 1


def _frames(seconds: float, rate: float) -> int:
    return max(round(seconds * min(rate, _FASTEST_RATE)), 1)


def _blend(near: list[Sight], position: int, rate: float, keep: bool = True) -> Blend:
    passing, easing = _frames(PASSING_SECONDS, rate), _frames(EASING_SECONDS, rate)
    levels, lights, fading = np.array([(sight.level, sight.light, sight.fading) for sight in near]).T
    subjects, fading[position] = levels - lights, False
    shown = np.flatnonzero(fading == 0)
    eased = shown[np.abs(shown - position) <= easing]
    medians = [near[index].medians or _medians(subjects, lights, shown, index, passing) for index in eased]
    for index, pair in zip(eased, medians, strict=True) if keep else ():
        near[index].medians = pair
    usual_subjects, usual_lights = np.array(medians).T
    here = int(np.searchsorted(eased, position))

    def eased_weights(usual: np.ndarray, own: np.ndarray, span: int, sudden: float) -> np.ndarray:
        # A median can flip where nothing happens, so a step is sudden only if the frames themselves have it too.
        steps = np.minimum(np.abs(usual - usual[here]), np.abs(own[eased] - own[position]))
        return _weights(eased - position, span, steps / sudden)

    light = eased_weights(usual_lights, lights, _frames(_SETTLING_SECONDS, rate), _SUDDEN_LIGHT) @ usual_lights
    # Each median stands for the frames around it that are like it.
    alike = _weights(shown - eased[:, None], passing, (subjects[shown] - usual_subjects[:, None]) / _ALIKE)
    weights = eased_weights(usual_subjects, subjects, easing, _SUDDEN_SUBJECT) @ alike
    return Blend([near[index].value for index in shown], weights, float(light))


def _weights(distances: np.ndarray, span: int, differences: np.ndarray) -> np.ndarray:
    """They fall off with distance in time and with difference, and each row adds up to 1."""
    closeness = np.cos(np.minimum(np.abs(distances) / (span + 1), 1) * np.pi / 2) ** 2 + 1e-6
    squares = differences**2
    weights = closeness * np.exp(0.5 * (squares.min(-1, keepdims=True) - squares))
    return weights / weights.sum(-1, keepdims=True)


def _medians(
    subjects: np.ndarray, lights: np.ndarray, shown: np.ndarray, index: int, radius: int
) -> tuple[float, float]:
    # At a shot's ends the window moves inwards: cut short, it would let something going by be the majority.
    first = max(min(index - radius, len(lights) - 2 * radius - 1), 0)
    around = np.sort(subjects[shown[(shown >= first) & (shown <= first + 2 * radius)]])
    # With as many frames on each side, the median of a steady rise or fall does not lag.
    even = min(radius, index, len(lights) - 1 - index)
    return around[len(around) // 2], np.sort(lights[index - even : index + even + 1])[even]


def _mark_fades(near: list[Sight], position: int) -> None:
    """Mark the frames that are black, or on a slope that leads to black or far down to either end."""
    for line in (near, near[::-1]):
        levels = [sight.level for sight in line]
        dark = [level < math.log2(BLACK) for level in levels]
        # A fade in goes on, although its start is no longer in reach.
        dark[0] |= line is near and position > 0 and line[0].fading
        top = -1
        for foot in range(len(line)):
            if foot < top or (foot and not dark[foot]):
                continue
            top = foot
            # Looking two frames on steps over a repeated frame.
            while top + 1 < len(line) and max(levels[top + 1 : top + 3]) > levels[top] + 0.006:
                top += 1
            if dark[foot] or levels[top] - levels[foot] > _FADE_DEPTH:
                for sight in line[foot : max(top, foot + 1)]:
                    sight.fading = True
