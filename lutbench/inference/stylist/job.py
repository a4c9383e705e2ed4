"""Give a video, a photo or a folder the look of a photo."""

import functools
import itertools
import logging
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from tqdm import tqdm

from lutbench.colour.codes import to_dtype
from lutbench.errors import LutbenchError
from lutbench.files import StrPath
from lutbench.footage.bars import without_bars
from lutbench.inference.stylist import keyframes as picking
from lutbench.inference.stylist.keyframes import SIDE, Shot
from lutbench.inference.stylist.masks import Mask, blend
from lutbench.inference.stylist.saved_looks import SavedLooks
from lutbench.lut import LUT, read_lut
from lutbench.media import Input, Options, Transform, read_rgb, render
from lutbench.media.transform import luts_by_frame

if TYPE_CHECKING:
    from lutbench.inference.stylist.stylist import Stylist

log = logging.getLogger(__name__)


def stylize(
    input: StrPath,
    output: StrPath,
    style: StrPath,
    *,
    strength: float = 1.0,
    save_lut: StrPath | None = None,
    lut_size: int | None = None,
    keyframes: Sequence[float | StrPath] = (),
    per_shot: bool = False,
    mask: StrPath | None = None,
    input_lut: StrPath | None = None,
    method: str = "nlut",
    ckpt_path: StrPath | None = None,
    config: Sequence[str | Mapping[str, Any]] = (),
    steps: int | None = None,
    seed: int = 0,
    device: str = "auto",
    trust: Sequence[str] = (),
    options: Options | None = None,
) -> list[Path]:
    """Write a copy of `input` in the look of `style`, and return the files written, with any LUTs last.

    Args:
        input: A video, a photo or a folder of them. Each file of a folder gets its own LUT.
        output: The file or folder to write.
        style: The image whose look to take.
        strength: 0 changes nothing and 1 is the full look.
        save_lut: Also write the LUT here, with `input_lut` and `strength` in it.
        lut_size: Points on each axis of that file.
        keyframes: What to fit the look to: times in seconds, or image files. By default they are chosen.
        per_shot: Find the cuts, and give each shot its own LUT.
        mask: An image or a matte video that is white where the look applies.
        input_lut: A LUT to apply first, such as a camera's conversion from log.
        method: `nlut`, or a generator with no weights and no download: `mkl`, `reinhard` or `identity`.
        ckpt_path: Any NLUT checkpoint; by default the shipped `nlut/compact`.
        config: Names, files or mappings to lay over the checkpoint's config, such as `nlut/pure`.
        steps: The length of test-time training; by default the config's.
        seed: The seed of test-time training. The default method draws no random numbers.
        device: A torch device; `auto` is a CUDA GPU if there is one.
        trust: Files or modules, besides registered plugins, that the checkpoint may import.
        options: Overwriting, the video codec, previews and so on.
    """
    options = options or Options()
    if per_shot and keyframes:
        raise LutbenchError("--per_shot chooses each shot's own keyframes: leave out --keyframe")
    for flag, value in {"ckpt_path": ckpt_path, "config": config or None, "steps": steps}.items():
        if value is not None and method.lower() != "nlut":
            raise LutbenchError(f"--{flag} is for the method nlut, not for {method}")
    config = [*config, *([] if steps is None else [{"model.tuner.steps": steps}])]
    stills = [Path(one) for one in keyframes if isinstance(one, str | os.PathLike)]
    protect = [Path(path) for path in (style, mask, input_lut, ckpt_path, *stills) if path is not None]

    @functools.cache
    def stylist() -> "Stylist":
        # torch is imported only once the paths have been checked.
        from lutbench.inference.stylist.stylist import SHIPPED, Stylist

        if method.lower() == "nlut":
            return Stylist.load(Path(ckpt_path or SHIPPED), config, trust, seed=seed, device=device)
        return Stylist.closed_form(method, device)

    saved = None
    if save_lut is not None:
        per_file = Path(input).is_dir() and not options.frames
        saved = SavedLooks(
            Path(save_lut), lut_size, per_file=per_file, per_shot=per_shot, overwrite=options.overwrite, protect=protect
        )
    plan = _Planner(
        stylist,
        style=without_bars(_read_still(style)),
        strength=strength,
        times=sorted(one for one in keyframes if not isinstance(one, str | os.PathLike)),
        stills=list(map(_read_still, stills)),
        per_shot=per_shot,
        mask=None if mask is None else Mask(Path(mask)),
        input_lut=None if input_lut is None else read_lut(input_lut),
        saved=saved,
        options=options,
    )
    if Path(input).is_dir():
        stylist()  # or weights that are missing would be reported once for each file
    return render(input, output, plan, options, sdr=True, protect=protect) + (saved.written if saved else [])


def _read_still(path: StrPath) -> np.ndarray:
    return to_dtype(picking.square(read_rgb(path)), np.uint8)


@dataclass(frozen=True)
class _Planner:
    """Works out the transform for each input file."""

    stylist: Callable[[], "Stylist"]
    style: np.ndarray
    strength: float
    times: list[float]
    stills: list[np.ndarray]
    per_shot: bool
    mask: Mask | None
    input_lut: LUT | None
    saved: SavedLooks | None
    options: Options

    def __call__(self, clip: Input) -> Transform:
        if self.mask is not None:
            self.mask.check(clip)
        if getattr(getattr(clip.frames, "format", None), "is_hdr", False):
            if self.input_lut is not None:
                raise LutbenchError(f"{clip.path} is HDR, which stylize tone-maps before any LUT: drop --input_lut")
            if self.saved is not None:
                log.warning("%s is HDR: the saved LUT is for its tone-mapped, SDR version", clip.path)
        shots = self._shots(clip)
        paths = self.saved.reserve(clip, len(shots)) if self.saved else []
        if self.options.preview is not None and not self.saved:
            shown = [shot for shot in shots if shot.start_time <= self.options.preview + 5e-4][-1]
            shots = [shown._replace(start=0)]
        quiet = len(shots) == 1 or not self.options.progress
        luts = [self._lut(shot) for shot in tqdm(shots, "fitting the look", unit=" shots", leave=False, disable=quiet)]
        if self.saved:
            self.saved.write(paths, shots, luts)
        timeline = [(shot.start, lut) for shot, lut in zip(shots, luts, strict=True)]
        if self.mask is None:
            return timeline if len(luts) > 1 else luts[0]
        mask = self.mask

        def masked(frames: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
            looks = itertools.islice(luts_by_frame(timeline), clip.start, None)
            for frame, lut, weights in zip(frames, looks, mask.weights(clip), strict=False):
                yield blend(self._converted(frame), lut.apply(frame), weights)

        return masked

    def _shots(self, clip: Input) -> list[Shot]:
        """Each shot, or the whole clip as one, with just its keyframes."""
        side = SIDE if self.mask is None else 2 * SIDE  # a region has fewer pixels than its frame
        given = bool(self.times or self.stills)
        if self.per_shot and clip.rate is not None:
            frames = clip.frames.thumbnails(picking.fitted(clip.frames, side), 1, clip.rate)
            hidden = not self.options.progress
            bar = tqdm(frames, "finding cuts", len(clip.frames), leave=False, unit=" frames", delay=1, disable=hidden)
            shots = picking.find_shots(bar, clip.rate)
        else:
            chosen = [picking.read_keyframe(clip.frames, at, side) for at in sorted({*self._indices(clip)})]
            shots = iter([Shot(0, len(clip.frames), 0, 0, chosen if given else picking.candidates(clip.frames, side))])
        region = self.mask.cutter(picking.fitted(clip.frames, side)) if self.mask else None
        found = []
        for shot in shots:
            pictures = [region(frame) if region else frame.rgb for frame in shot.candidates]
            shown = [without_bars(picture) for picture in (*pictures, *self.stills) if picture is not None]
            found.append(shot._replace(candidates=[], keyframes=shown if given else picking.choose(shown)))
        if not any(shot.keyframes for shot in found):
            raise LutbenchError(f"the mask is black on the frames of {clip.path} that the look would be fitted to")
        return found

    def _indices(self, clip: Input) -> Iterator[int]:
        for seconds in self.times:
            if clip.rate is None:
                raise LutbenchError(f"{clip.path} is a photo, so --keyframe {seconds:g} names no frame of it")
            index_at = getattr(clip.frames, "index_at", None)
            index = index_at(seconds) if index_at else int(seconds * clip.rate + 1e-6)
            if not 0 <= index < len(clip.frames):
                length = float(len(clip.frames) / clip.rate)
                raise LutbenchError(f"{clip.path}: --keyframe {seconds:g} is outside its {length:.2f} seconds")
            yield index

    def _lut(self, shot: Shot) -> LUT:
        look = LUT.identity()
        if shot.keyframes:
            look = self.stylist().lut(list(map(self._converted, shot.keyframes)), self.style)
        look = look.blend(self.strength)
        return look if self.input_lut is None else self.input_lut.then(look)

    def _converted(self, picture: np.ndarray) -> np.ndarray:
        return picture if self.input_lut is None else self.input_lut.apply(picture)
