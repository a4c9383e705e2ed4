"""Hold a network's colour mapping steady within a shot.

A frame's mapping is a weighted mean of those predicted around it. Frames count if they are about as bright as
the median frame there, so a passing lamp or a fade does not move the mapping, while a lasting change of light
moves it at the very frame where it happens. Nothing crosses a cut.
"""

import dataclasses
import itertools
import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import torch

from lutbench.footage.bars import picture_area
from lutbench.footage.cuts import CutDetector
from lutbench.generators import Prediction
from lutbench.models import LUTNetwork
from lutbench.models.windows import padded, view
from lutbench.ops.pictures import thumbnail

REACH_SECONDS = 3.0
LONGEST_REACH = 180
"""In frames, whatever the rate."""

PREDICTIONS_PER_SECOND = 4
SAME_LIGHT = 0.1
"""Frames whose log brightness differs by about this much are lit alike."""

BLACK = math.log(1 / 255)
FADE_DEPTH = math.log(8)
"""A steady fall in log brightness of this much, down to black or to the end of a shot, is a fade."""

MAPPING_FIELDS = ("table", "curves", "vertices")


@dataclass(frozen=True)
class Look:
    """How one frame is to be mapped. The prediction holds the global mapping alone."""

    shot: int
    brightness: float
    mapping: Prediction


def reach(rate: float) -> int:
    """How many frames either way have a say in a frame's mapping."""
    return min(max(round(REACH_SECONDS * rate), 1), LONGEST_REACH)


def steady_looks(network: LUTNetwork, frames: Iterable[np.ndarray], rate: float) -> Iterator[Look]:
    """One look for each `(H, W, 3)` frame. It reads `reach(rate)` frames ahead, and keeps none of them."""
    radius = reach(rate)
    for _, shot in itertools.groupby(_survey(network, frames, rate), lambda look: look.shot):
        near = deque(itertools.islice(shot, radius + 1))
        position, held = 0, None
        while position < len(near):
            held = _average(near, position, radius) or held or near[position].mapping
            yield dataclasses.replace(near[position], mapping=held)
            near.extend(itertools.islice(shot, 1))  # noqa: B031
            if position == radius:
                near.popleft()
            else:
                position += 1


def _survey(network: LUTNetwork, frames: Iterable[np.ndarray], rate: float) -> Iterator[Look]:
    """Each frame with the mapping predicted for its group: a few frames of one shot that are lit alike."""
    length = int(network.clip_length)
    most = max(length, round(rate / PREDICTIONS_PER_SECOND))
    detector, shot = CutDetector(), 0
    window: list[np.ndarray] = []
    levels: list[float] = []

    def close_group() -> Iterator[Look]:
        area = picture_area(window[0])
        pictures = [frame[area] if window[0][area].size else frame for frame in window]
        with torch.no_grad():
            predicted = network.generator(view(network, padded(pictures, length)))
        mapping = Prediction(predicted.table, predicted.curves, predicted.vertices, predicted.extrapolate)
        yield from (Look(shot, level, mapping) for level in levels)
        window.clear()
        levels.clear()

    for frame in frames:
        small = thumbnail(frame[None], 64)[:, 0].numpy()
        level = math.log(max(float(small.mean()), 1e-4))
        cut = detector.feed(small.transpose(1, 2, 0))
        if levels and (cut or len(levels) == most or abs(level - levels[0]) > SAME_LIGHT):
            yield from close_group()
        shot += cut
        levels.append(level)
        if len(window) < length:
            window.append(frame)
    if levels:
        yield from close_group()


def _average(near: deque[Look], position: int, radius: int) -> Prediction | None:
    """The steady mapping of `near[position]`; None if only black frames and fades are in reach."""
    levels = np.array([look.brightness for look in near])
    usable = ~_fading(levels)
    if not usable.any():
        return None
    typical = np.quantile(levels[usable], 0.5, method="lower")
    closeness = np.cos((np.arange(len(near)) - position) / (radius + 1) * np.pi / 2) ** 2
    weights = usable * closeness * np.exp(-0.5 * ((levels - typical) / SAME_LIGHT) ** 2)
    shares: dict[int, float] = {}
    mappings = {id(look.mapping): look.mapping for look in near}
    for look, share in zip(near, (weights / weights.sum()).tolist(), strict=True):
        shares[id(look.mapping)] = shares.get(id(look.mapping), 0) + share

    # Summing differences from one of them keeps a still scene's mapping exact.
    anchor = mappings[max(shares, key=shares.__getitem__)]
    blended = {}
    for field in MAPPING_FIELDS:
        if (base := getattr(anchor, field)) is not None:
            blended[field] = base.clone()
            for key, share in shares.items():
                if share > 1e-5 and mappings[key] is not anchor:
                    blended[field].add_(getattr(mappings[key], field) - base, alpha=share)
    return dataclasses.replace(anchor, **blended)


def _fading(levels: np.ndarray) -> np.ndarray:
    """Which frames are black, or on a slope that leads to black or far down to either end."""
    fading = levels < BLACK
    for line, marks in ((levels, fading), (levels[::-1], fading[::-1])):
        black = line < BLACK
        for foot in {0, *np.flatnonzero(black[:-1] & ~black[1:]).tolist()}:
            top = foot
            # Looking two frames on steps over a repeated frame.
            while top + 1 < len(line) and line[top + 1 : top + 3].max() > line[top] + 0.004:
                top += 1
            if black[foot] or line[top] - line[foot] > FADE_DEPTH:
                marks[foot:top] = True
    return fading
