"""Brighten a video, a photo or a folder."""

import logging
import os
from collections.abc import Collection
from pathlib import Path

from lutbench.errors import LutbenchError
from lutbench.files import StrPath
from lutbench.inference.enhancer.enhancer import DEFAULT_WEIGHTS, Enhancer
from lutbench.inference.enhancer.global_lut import shot_as_lut
from lutbench.inference.enhancer.summary import Summary
from lutbench.lut.job import Luts, gather
from lutbench.lut.value import check_writable
from lutbench.media import Input, Options, Rendered, Source, check_output, is_folder, render
from lutbench.media.transform import Stream

log = logging.getLogger(__name__)


def enhance(
    input: Source,
    output: StrPath | None = None,
    *,
    ckpt_path: str | Path | None = None,
    strength: float = 1.0,
    exposure: float = 0.0,
    denoise: float = 1.0,
    input_lut: Luts = (),
    lut: Luts = (),
    save_lut: str | Path | None = None,
    device: str = "auto",
    trust: Collection[str] = (),
    options: Options | None = None,
) -> Rendered:
    """Write a brightened copy of `input` and return the files written; with no `output`, return the picture.

    Args:
        input: A video, a photo or a folder of them. A photo may also be an array or an image of Pillow's.
        output: The file or folder to write.
        ckpt_path: Any low-light checkpoint; by default the shipped `wavelut/fast`.
        strength: 0 changes nothing and 1 is the network's result.
        exposure: Stops on top of the level that the network chooses.
        denoise: How much of the denoiser's work to keep, from 0 to 1.
        input_lut: A conversion to apply first, such as a camera's from log.
        lut: A look to apply afterwards, or a list of them.
        save_lut: Also write a `.cube` that approximates all this for the longest shot.
        device: A torch device; `auto` is a CUDA GPU if there is one.
        trust: Files or modules, besides registered plugins, that the checkpoint may import.
        options: Overwriting, the video codec, previews and so on.
    """
    options = options or Options()
    (before, first_files), (after, last_files) = (gather(luts) if luts else (None, []) for luts in (input_lut, lut))
    protect = [*first_files, *last_files, *([] if ckpt_path is None else [ckpt_path])]
    if save_lut is not None:
        if is_folder(input) and not options.frames:
            raise LutbenchError("one LUT cannot stand for a folder of separate files: give save_lut a single input")
        check_writable(Path(save_lut))
        paths = [path for path in (input, output) if isinstance(path, str | os.PathLike)]
        check_output(save_lut, options.overwrite, [*paths, *protect])
    enhancer = Enhancer(
        ckpt_path or DEFAULT_WEIGHTS, strength=strength, exposure=exposure, denoise=denoise, device=device, trust=trust
    )
    latest: list[Summary] = []

    def report() -> None:
        if latest and (line := latest[0].line()):
            log.info("%s: %s", latest[0].clip.path.name, line)

    def plan(clip: Input) -> Stream:
        if save_lut is not None:
            len(clip.frames)  # A pipe is refused now, and not after the whole encode.
        report()
        latest[:] = [Summary(clip, enhancer)]
        return enhancer.transform(clip, latest[0].watch)

    result = render(input, output, plan, options, sdr=True, protect=protect, before=before, after=after)
    report()
    if save_lut is not None and latest:
        fitted = shot_as_lut(enhancer, latest[0])
        whole = fitted.lut if before is None else before.then(fitted.lut)
        whole = whole if after is None else whole.then(after)
        whole.as_kind("look" if before is None else "conversion").write(save_lut)
        span = f" of frames {fitted.frames[0]} to {fitted.frames[-1]}" if len(fitted.frames) > 1 else ""
        log.info("%s approximates the enhancement%s to %.1f dB PSNR", save_lut, span, fitted.psnr)
        if isinstance(result, list):
            result.append(Path(save_lut))
    return result
