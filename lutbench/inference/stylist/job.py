"""Give a video, a photo or a folder the look of a photo."""

import functools
import numbers
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeGuard, cast

import numpy as np

from lutbench.errors import LutbenchError
from lutbench.files import StrPath
from lutbench.inference.stylist.inputs import inputs_of
from lutbench.inference.stylist.keyframes import as_keyframe, keyframes_of
from lutbench.inference.stylist.masks import Mask
from lutbench.inference.stylist.modes import Mode, check_mode
from lutbench.inference.stylist.planner import Planner
from lutbench.inference.stylist.saved_looks import SavedLooks
from lutbench.lut.job import Luts, gather
from lutbench.media import Options, Rendered, Source, is_folder, is_video, list_media, read_visible, render
from lutbench.media.opening import open_frames
from lutbench.media.times import Time, Timecode

if TYPE_CHECKING:
    from lutbench.inference.enhancer import Enhancer
    from lutbench.inference.stylist.stylist import Stylist


def stylize(
    input: Source,
    output: StrPath | None = None,
    style: Source | Sequence[Source] = (),
    *,
    mode: Mode | None = None,
    strength: float = 1.0,
    save_lut: StrPath | None = None,
    lut_size: int | None = None,
    keyframes: Sequence[Time | Source] = (),
    per_shot: bool = False,
    mask: StrPath | None = None,
    input_lut: Luts | None = None,
    enhance: bool = False,
    method: str = "nlut",
    ckpt_path: StrPath | None = None,
    config: Sequence[str | Mapping[str, Any]] = (),
    steps: int | None = None,
    seed: int = 0,
    device: str = "auto",
    trust: Sequence[str] = (),
    options: Options | None = None,
) -> Rendered:
    """Write `input` in the look of `style` and return the files, with any LUTs last; with no `output`, the picture.

    Args:
        input: A video, a photo or a folder of them. A photo may also be an array or an image of Pillow's.
        output: The file or folder to write. A `.cube` file gets the LUT, and nothing is rendered.
        style: The photo, video or folder whose look to take, or a list of them.
        mode: `auto`, `look`, `palette` or `match`. By default the checkpoint's own, `auto` for the shipped one.
        strength: 0 changes nothing and 1 is the full look.
        save_lut: Also write the LUT here, with `input_lut` and `strength` in it.
        lut_size: Points on each axis of that file.
        keyframes: What to fit the look to: times, or images. By default they are chosen.
        per_shot: Find the cuts, and balance each shot under the one look.
        mask: An image or a matte video that is white where the look applies.
        input_lut: A conversion to apply first, such as a camera's from log or HDR.
        enhance: Brighten and denoise first, as `lutbench.enhance` does.
        method: `nlut`, or a generator with no weights: `mkl`, `reinhard` or `identity`.
        ckpt_path: Any NLUT checkpoint; by default the one that `config` names, or the shipped `nlut/look`.
        config: Names, files or mappings to lay over the checkpoint's config, such as `nlut/pure`.
        steps: The length of test-time training; by default the config's.
        seed: The seed of test-time training. The default method draws no random numbers.
        device: A torch device; `auto` is a CUDA GPU if there is one.
        trust: Files or modules, besides registered plugins, that the checkpoint may import.
        options: Overwriting, the video codec, previews and so on.
    """
    options = options or Options()
    check_mode(mode)
    if per_shot and len(keyframes):
        raise LutbenchError("--per_shot chooses each shot's own keyframes: leave out --keyframe")
    for flag, value in {"mode": mode, "ckpt_path": ckpt_path, "config": config or None, "steps": steps}.items():
        if value is not None and method.lower() != "nlut":
            raise LutbenchError(f"--{flag} is for the method nlut, not for {method}")
    if steps is not None and mode in ("look", "match"):
        raise LutbenchError(f"--steps is for test-time training, which --mode {mode} does without")
    config = [*config, *([] if steps is None else [{"model.tuner.steps": steps}])]
    lut_only = output is not None and Path(output).suffix.lower() == ".cube" and not Path(output).is_dir()
    if lut_only and save_lut is not None:
        raise LutbenchError(f"{output} is the LUT: leave out --save_lut")
    save_lut = output if lut_only else save_lut

    styles = list(_style_sources(style))
    stills = [cast(Source, one) for one in keyframes if not _is_time(one)]
    before, lut_files = (None, []) if input_lut is None else gather(input_lut)
    protect = [
        Path(one) for one in (*styles, *stills, *lut_files, mask, ckpt_path) if isinstance(one, str | os.PathLike)
    ]

    # torch is imported only once the paths have been checked.
    @functools.cache
    def stylist() -> "Stylist":
        from lutbench.inference.stylist.stylist import Stylist

        if method.lower() == "nlut":
            weights = None if ckpt_path is None else Path(ckpt_path)
            return Stylist.load(weights, config, trust, mode=mode, seed=seed, device=device)
        return Stylist.closed_form(method, device)

    @functools.cache
    def enhancer() -> "Enhancer":
        from lutbench.inference.enhancer import Enhancer

        return Enhancer(device=device)

    saved, folder = None, Path(cast(StrPath, input)) if is_folder(input) and not options.frames else None
    if save_lut is not None:
        overwrite = options.overwrite or options.resume
        saved = SavedLooks(
            Path(save_lut), lut_size, folder=folder, per_shot=per_shot, overwrite=overwrite, protect=protect
        )
    plan = Planner(
        stylist,
        enhancer if enhance else None,
        styles=[picture for source in styles for picture in _style_pictures(source)],
        strength=strength,
        times=[one for one in keyframes if _is_time(one)],
        stills=[as_keyframe(read_visible(one, "a keyframe")) for one in stills],
        per_shot=per_shot,
        mask=None if mask is None else Mask(Path(mask)),
        input_lut=before,
        saved=saved,
        options=options,
    )
    if folder is not None:
        stylist()  # or weights that are missing would be reported once for each file
    if saved and lut_only:
        for clip in inputs_of(input, options, before):
            plan(clip)
        return saved.written
    result = render(input, output, plan, options, sdr=True, protect=protect, before=before)
    return result + saved.written if saved and isinstance(result, list) else result


def _is_time(keyframe: object) -> TypeGuard[Time]:
    return isinstance(keyframe, numbers.Real | Timecode)


def _style_sources(style: Source | Sequence[Source]) -> Iterator[Source]:
    sources = style if isinstance(style, list | tuple) else [cast(Source, style)]
    if not sources:
        raise LutbenchError('give style= a photo, a video, a folder or a list of them, as in style="sunset.jpg"')
    for source in sources:
        inside = list_media(cast(StrPath, source)) if is_folder(source) else [source]
        if not inside:
            raise LutbenchError(f"{source} holds no images or videos to take a look from")
        yield from inside


def _style_pictures(source: Source) -> list[np.ndarray]:
    if isinstance(source, str | os.PathLike) and is_video(source):
        return keyframes_of(open_frames(source))
    return [as_keyframe(read_visible(source, "the style"))]
