"""What happens to an input's colours before and after its transform, and what the output's values then mean."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

import numpy as np

from lutbench.colour import hdr
from lutbench.colour.codes import lattice, to_dtype
from lutbench.colour.lookup import ColourMap
from lutbench.colour.stages import Stage
from lutbench.colour.to_rec709 import rec709_lookup
from lutbench.errors import LutbenchError
from lutbench.media.images.picture import Picture
from lutbench.media.options import LutKind, Options
from lutbench.media.transform import Input, Plan, Transform, followed_by

log = logging.getLogger(__name__)


class Tagged(Protocol):
    """A picture or a video's format, with its H.273 codes."""

    @property
    def transfer(self) -> int: ...
    @property
    def primaries(self) -> int: ...


@dataclass(frozen=True)
class Recipe:
    """The arguments of `render` that hold for every input."""

    plan: Plan
    options: Options
    sdr: bool = False
    before: ColourMap | None = None
    after: ColourMap | None = None

    def route(self, path: Path, source: Tagged, *, quiet: bool = False) -> "Route":
        """The way for one input. Raises an error if that would take a guess at what a LUT expects."""
        kind, plan = self._kind(path, source), self.plan
        if kind == "look" and source.transfer in hdr.HDR_NAMES and not quiet:
            log.info("%s is %s: tone-mapping it to SDR first, so the output is SDR", path, _describe(source))
        shown = rec709_lookup(source.transfer, source.primaries)
        if kind == "conversion" and shown and not self.before and isinstance(plan, ColourMap) and plan.strength != 1:
            # The footage's own values mean something else, so a weaker conversion mixes with the footage as shown.
            plain, full = shown.apply(lattice(65)), replace(plan, strength=1.0).sample(65)
            plan = ColourMap((Stage(plain + np.float32(plan.strength) * (full - plain)),), plan.interpolation)
        return Route(plan, kind, self.before, self.after)

    def _kind(self, path: Path, source: Tagged) -> LutKind:
        if self.before is not None:
            return "conversion"
        if self.sdr:
            return "look"
        if kind := self.options.lut_kind or getattr(self.plan, "kind", None):
            return kind
        if isinstance(self.plan, ColourMap) and (source.transfer in hdr.HDR_NAMES or source.primaries == hdr.BT2020):
            raise LutbenchError(
                f"{path} is {_describe(source)}, and the LUT does not say what it expects. Add --lut_kind look "
                "(a LUT made for Rec. 709: the footage is brought to SDR first), --lut_kind conversion (it takes this "
                "footage and gives Rec. 709) or --lut_kind native (it takes and gives this footage's own values)"
            )
        return "native"


def _describe(source: Tagged) -> str:
    return f"HDR ({hdr.HDR_NAMES[source.transfer]})" if source.transfer in hdr.HDR_NAMES else "BT.2020"


@dataclass(frozen=True)
class Route:
    """One input's way. A look gets it in Rec. 709, a conversion makes it so, and `native` keeps its tags."""

    plan: Plan
    kind: LutKind
    before: ColourMap | None
    after: ColourMap | None

    def transform_for(self, clip: Input) -> Transform:
        """Plan the transform, with `after` in it."""
        transform = self.plan if isinstance(self.plan, ColourMap) else self.plan(clip)
        return transform if self.after is None else followed_by(transform, self.after)

    def prepare(self, picture: Picture) -> Picture:
        """A picture's values as the transform takes them, with the tags that the output will have."""
        if self.kind != "conversion":
            return self.unchanged(picture)
        rgb = picture.rgb if self.before is None else self.before.apply(picture.rgb)
        return replace(picture, rgb=rgb, icc=None, primaries=hdr.BT709, transfer=hdr.SRGB)

    def unchanged(self, picture: Picture) -> Picture:
        """A picture that looks as it did, under the output's tags."""
        return picture if self.kind == "native" else picture.in_srgb()


def split(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The left half of one upright (H, W, 3) frame beside the right half of another."""
    middle = after.shape[1] // 2
    return np.concatenate([to_dtype(before[:, :middle], after.dtype), after[:, middle:]], axis=1)
