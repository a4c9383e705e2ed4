"""From a clip's frames to the steady mapping of each."""

import dataclasses
import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from lutbench.footage.bars import Area
from lutbench.footage.cuts import numbered_by_shot
from lutbench.generators import Prediction
from lutbench.generators.base import MeteringGenerator
from lutbench.inference.enhancer.steadying import Blend, Sight, light_step, steadied
from lutbench.models import LUTNetwork
from lutbench.models.windows import padded, view

BATCH = 8
"""Frames that are metered and exposed at once: these small networks cost by the call, not by the frame."""

MAPPING_FIELDS = ("table", "curves", "vertices")
_PREDICTIONS_PER_SECOND = 4  # of a generator that does not meter,
_SAME_LIGHT = 0.15  # unless the level moves by this much


class Glance(NamedTuple):
    """What is kept of a frame while it is decided how to expose it."""

    #: The rows and columns inside its bars.
    area: Area
    #: Those, and the whole frame, as square float32 RGB thumbnails in [0, 1].
    inside: np.ndarray
    whole: np.ndarray
    #: The base-2 logarithm of the mean inside.
    level: float
    #: The frame itself, for a generator that does not meter.
    rgb: np.ndarray | None = None

    @classmethod
    def of(
        cls, area: Area, size: tuple[int, ...], small: Callable[[Area], np.ndarray], rgb: np.ndarray | None = None
    ) -> "Glance":
        """`small` gives the thumbnail of any part of a frame of this size."""
        everything = np.s_[0 : size[0], 0 : size[1]]
        inside = whole = small(everything)
        if area != everything and all(span.start < span.stop for span in area):
            inside = small(area)
        return cls(area, inside, whole, math.log2(max(float(inside.mean()), 1e-4)), rgb)


@dataclass(frozen=True)
class Look:
    """How one frame is to be mapped."""

    shot: int
    glance: Glance
    #: Without its prior, unless the generator meters.
    mapping: Prediction

    @property
    def area(self) -> Area:
        return self.glance.area

    def over(self, network: LUTNetwork, glance: Glance) -> "Look":
        """The same exposure, with the bars and the prior of another view of the frame."""
        return Look(self.shot, glance, with_prior(network, _clips([glance.whole], network), self.mapping))


@torch.no_grad()
def with_prior(network: LUTNetwork, seen: Tensor, mapping: Prediction) -> Prediction:
    """A steady mapping with the prior of `seen`, which is frames as the generator looks at them."""
    if network.prior is not None and network.prior.reads_features:
        steady = {field: getattr(mapping, field) for field in MAPPING_FIELDS}
        mapping = dataclasses.replace(network.generator(seen), **steady)
    return network.add_prior(seen, mapping)


def steady_looks(network: LUTNetwork, glances: Iterable[Glance], rate: float, stops: float) -> Iterator[Look]:
    """One look for each frame. Nothing crosses a cut."""
    numbered = numbered_by_shot(glances, lambda glance: glance.inside)
    for number, shot in itertools.groupby(numbered, lambda pair: pair[0]):
        frames = (glance for _, glance in shot)
        if isinstance(network.generator, MeteringGenerator):
            mappings = _metered(network, network.generator, frames, rate, stops)
        else:
            mappings = _averaged(network, frames, rate)
        yield from (Look(number, glance, mapping) for glance, mapping in mappings)


def _clips(pictures: Iterable[np.ndarray], network: LUTNetwork) -> Tensor:
    stacked = np.stack(list(pictures)).transpose(0, 3, 1, 2)[:, :, None]
    return torch.from_numpy(stacked.copy()).to(network.clip_length.device)


def _blends(seen: Iterator[tuple[Glance, Sight]], rate: float) -> Iterator[tuple[Glance, Blend]]:
    waiting: list[Glance] = []

    def sights() -> Iterator[Sight]:
        for glance, sight in seen:
            waiting.append(glance._replace(rgb=None))
            yield sight

    return ((waiting.pop(0), blend) for blend in steadied(sights(), rate))


def _metered(
    network: LUTNetwork, generator: MeteringGenerator, shot: Iterator[Glance], rate: float, stops: float
) -> Iterator[tuple[Glance, Prediction]]:
    """Steadies the generator's readings, and exposes each frame for those."""

    def seen() -> Iterator[tuple[Glance, Sight]]:
        light, before = 0.0, None
        while batch := list(itertools.islice(shot, BATCH)):
            with torch.no_grad():
                readings = (
                    generator.meter(_clips((glance.inside for glance in batch), network)).cpu().numpy().astype(float)
                )
            for glance, reading in zip(batch, readings, strict=True):
                grey = glance.inside[::2, ::2] @ np.full(3, 1 / 3, np.float32)
                light, before = light + (0 if before is None else light_step(before, grey)), grey
                reading[0] -= light
                yield glance, Sight(glance.level, light, reading)

    blends = _blends(seen(), rate)
    while batch := list(itertools.islice(blends, BATCH)):
        readings = np.stack([blend.weights @ np.stack(blend.values) for _, blend in batch])
        readings[:, 0] += [blend.light for _, blend in batch]
        with torch.no_grad():
            exposed = generator.expose(torch.from_numpy(readings).float().to(network.clip_length.device), stops)
            exposed = network.add_prior(_clips((glance.whole for glance, _ in batch), network), exposed)
        yield from ((glance, _one_of(exposed, index)) for index, (glance, _) in enumerate(batch))


def _one_of(prediction: Prediction, index: int) -> Prediction:
    def one(value: Tensor | None) -> Tensor | None:
        return value if value is None or len(value) == 1 else value[index : index + 1]

    fields = {field: one(getattr(prediction, field)) for field in (*MAPPING_FIELDS, "prior")}
    return Prediction(**fields, extrapolate=prediction.extrapolate)  # type: ignore[arg-type]


def _averaged(network: LUTNetwork, shot: Iterator[Glance], rate: float) -> Iterator[tuple[Glance, Prediction]]:
    """Any other generator has no readings to steady, so its tables are. It predicts for a few like frames at once."""
    length = int(network.clip_length)
    most = max(length, round(rate / _PREDICTIONS_PER_SECOND))

    def predicted(group: list[Glance]) -> Iterator[tuple[Glance, Sight]]:
        frames = [glance.rgb for glance in group[:length] if glance.rgb is not None]
        pictures = [frame[group[0].area] if frame[group[0].area].size else frame for frame in frames]
        with torch.no_grad():
            whole = network.generator(view(network, padded(pictures, length)))
        mapping = Prediction(whole.table, whole.curves, whole.vertices, whole.extrapolate)
        return ((glance, Sight(glance.level, 0, mapping)) for glance in group)

    def seen() -> Iterator[tuple[Glance, Sight]]:
        group: list[Glance] = []
        for glance in shot:
            if group and (len(group) == most or abs(glance.level - group[0].level) > _SAME_LIGHT):
                yield from predicted(group)
                group = []
            group.append(glance if len(group) < length else glance._replace(rgb=None))
        yield from predicted(group)

    return ((glance, _mean(blend)) for glance, blend in _blends(seen(), rate))


def _mean(blend: Blend) -> Prediction:
    # Summing differences from one of them keeps a still scene's mapping exact.
    anchor = blend.values[int(blend.weights.argmax())]
    means = {field: base.clone() for field in MAPPING_FIELDS if (base := getattr(anchor, field)) is not None}
    for _, same in itertools.groupby(zip(blend.values, blend.weights, strict=True), lambda pair: id(pair[0])):
        (mapping, *_), shares = zip(*same, strict=True)
        for field, mean in means.items() if mapping is not anchor and sum(shares) > 1e-5 else ():
            mean.add_(getattr(mapping, field) - getattr(anchor, field), alpha=sum(shares))
    return dataclasses.replace(anchor, **means)
