"""From one input file to its transform: keyframes, the look, each shot's balance and the mask."""

import itertools
import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from tqdm import tqdm

from lutbench.errors import LutbenchError
from lutbench.footage.blank import is_blank
from lutbench.inference.stylist import keyframes as picking
from lutbench.inference.stylist.keyframes import SIDE, Shot
from lutbench.inference.stylist.masks import Mask, blend
from lutbench.inference.stylist.saved_looks import SavedLooks
from lutbench.lut import LUT
from lutbench.media import Input, Options, Transform
from lutbench.media.times import Time, show_time
from lutbench.media.transform import followed_by, luts_by_frame

if TYPE_CHECKING:
    from lutbench.inference.enhancer import Enhancer
    from lutbench.inference.stylist.stylist import Stylist

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Planner:
    """The arguments of `stylize`, read. Frames reach it with `input_lut` already applied."""

    stylist: Callable[[], "Stylist"]
    enhancer: Callable[[], "Enhancer"] | None
    styles: list[np.ndarray]
    strength: float
    times: list[Time]
    stills: list[np.ndarray]
    per_shot: bool
    mask: Mask | None
    input_lut: LUT | None
    saved: SavedLooks | None
    options: Options

    def __call__(self, clip: Input) -> Transform:
        if self.mask is not None:
            self.mask.check(clip, cut_short=self.options.end is not None)
        shots = self._shots(clip)
        paths = self.saved.reserve(clip, len(shots)) if self.saved else []
        luts = [lut.blend(self.strength) for lut in self._luts(clip, shots)]
        if self.saved:
            if self.enhancer is not None:
                log.warning("The saved LUT is for %s once it is enhanced, and does not hold that step", clip.path)
            converts = self.input_lut if self.enhancer is None else None
            cubes = [converts.then(lut).as_kind("conversion") if converts else lut.as_kind("look") for lut in luts]
            self.saved.write(paths, shots, cubes)
        timeline = [(shot.start, lut) for shot, lut in zip(shots, luts, strict=True)]
        enhance = None if self.enhancer is None else self.enhancer().transform(clip)
        if self.mask is None and enhance is None:
            return timeline if len(luts) > 1 else luts[0]
        if self.mask is None and enhance is not None and len(luts) == 1:
            return followed_by(enhance, luts[0])
        masks = itertools.repeat(None) if self.mask is None else self.mask.weights(clip)

        def graded(frames: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
            looks = itertools.islice(luts_by_frame(timeline), clip.start, None)
            for frame, lut, weights in zip(enhance(frames) if enhance else frames, looks, masks, strict=False):
                yield lut.apply(frame) if weights is None else blend(frame, lut.apply(frame), weights)

        return graded

    def _shots(self, clip: Input) -> list[Shot]:
        """Each shot, or the whole clip as one, with just its keyframes."""
        side = SIDE if self.mask is None else 3 * SIDE // 2  # a region has fewer pixels than its frame
        size, given = picking.fitted(clip.size, side), bool(self.times or self.stills)
        if self.per_shot and clip.rate is not None:
            frames = clip.frames.thumbnails(size, 1, clip.rate)
            hidden = not self.options.progress
            bar = tqdm(frames, "finding cuts", len(clip.frames), leave=False, unit=" frames", delay=1, disable=hidden)
            shots = picking.find_shots(bar, clip.rate)
        else:
            chosen = [picking.read_keyframe(clip.frames, at, side) for at in sorted({*self._indices(clip)})]
            shots = iter([Shot(0, len(clip.frames), 0, 0, chosen if given else picking.candidates(clip.frames, side))])
        region = self.mask.cutter(size, clip.skipped) if self.mask else None
        stills = [self.input_lut.apply(still) if self.input_lut else still for still in self.stills]
        found = []
        for shot in shots:
            pictures = [region(frame) if region else frame.rgb for frame in shot.candidates]
            shown = [picture for picture in (*pictures, *stills) if picture is not None]
            shown = shown if given else picking.choose(shown)
            found.append(
                shot._replace(candidates=[], keyframes=list(map(self.enhancer(), shown)) if self.enhancer else shown)
            )
        if not any(shot.keyframes for shot in found):
            raise LutbenchError(f"the mask is black on the frames of {clip.path} that the look would be fitted to")
        return found

    def _indices(self, clip: Input) -> Iterator[int]:
        for time in self.times:
            if clip.rate is None:
                raise LutbenchError(f"{clip.path} is a photo, so --keyframe {show_time(time)} names no frame of it")
            index = clip.index_at(time)
            if not 0 <= index < len(clip.frames):
                first, last = (show_time(float((clip.skipped + count) / clip.rate)) for count in (0, len(clip.frames)))
                raise LutbenchError(f"{clip.path}: --keyframe {show_time(time)} is outside the clip, {first} to {last}")
            yield index

    def _luts(self, clip: Input, shots: list[Shot]) -> list[LUT]:
        """One look, after each shot's own balance."""
        stylist = self.stylist()
        lit = [shot for shot in shots if not all(map(is_blank, shot.keyframes))]
        balances = {}
        keyframes = [picture for shot in shots for picture in shot.keyframes]
        if len(lit) > 1:
            balances = dict(
                zip((shot.start for shot in lit), stylist.balances([shot.keyframes for shot in lit]), strict=True)
            )
            keyframes = [balances[shot.start].apply(picture) for shot in lit for picture in shot.keyframes]
        look, mode, note = stylist.grade(picking.choose(keyframes) if len(shots) > 1 else keyframes, self.styles)
        if note:
            fell_back = stylist.mode == "match" and mode != "match"
            log.log(logging.WARNING if fell_back else logging.INFO, "%s: %s", clip.path.name, note)
        return [
            balances[shot.start].then(look).resample(look.size) if shot.start in balances else look for shot in shots
        ]
