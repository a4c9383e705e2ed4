"""Brighten a video, a photo or a folder."""

import itertools
import logging
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np

from lutbench.errors import LutbenchError
from lutbench.inference.enhancer.enhancer import DEFAULT_WEIGHTS, Enhancer
from lutbench.inference.enhancer.global_lut import LongestShot
from lutbench.inference.enhancer.steadying import reach
from lutbench.lut.value import check_writable
from lutbench.media import Input, Options, check_output, render
from lutbench.media.transform import Stream

log = logging.getLogger(__name__)


def enhance(
    input: str | Path,
    output: str | Path,
    *,
    ckpt_path: str | Path | None = None,
    strength: float = 1.0,
    denoise: bool = True,
    save_lut: str | Path | None = None,
    device: str = "auto",
    trust: Collection[str] = (),
    options: Options | None = None,
) -> list[Path]:
    """Write a brightened copy of `input`, and return the files written.

    Args:
        input: A video, a photo or a folder of them.
        output: The file or folder to write.
        ckpt_path: Any low-light checkpoint; by default the shipped `wavelut/fast`.
        strength: 0 changes nothing and 1 is the network's result.
        denoise: Run the network's denoiser.
        save_lut: Also write a `.cube` that approximates the enhancement of the longest shot.
        device: A torch device; `auto` is a CUDA GPU if there is one.
        trust: Files or modules, besides registered plugins, that the checkpoint may import.
        options: Overwriting, the video codec, previews and so on.
    """
    options = options or Options()
    protect = [] if ckpt_path is None else [ckpt_path]
    if save_lut is not None:
        if Path(input).is_dir() and not options.frames:
            raise LutbenchError("one LUT cannot stand for a folder of separate files: give save_lut a single input")
        check_writable(Path(save_lut))
        check_output(save_lut, options.overwrite, [input, output, *protect])
    enhancer = Enhancer(ckpt_path or DEFAULT_WEIGHTS, strength=strength, denoise=denoise, device=device, trust=trust)
    longest = LongestShot()

    def plan(clip: Input) -> Stream:
        def stream(frames: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
            if clip.rate is None:
                frames, photo = itertools.tee(frames)
                looks = enhancer.looks(photo)
            else:
                # A second decoder runs ahead, which costs far less than holding seconds of frames.
                rate = float(clip.rate)
                first = max(0, clip.start - reach(rate))
                ahead = (clip.frames.read(i, 1)[0] for i in range(first, len(clip.frames))) if first else clip.frames
                looks = itertools.islice(enhancer.looks(ahead, rate), clip.start - first, None)
            pairs = zip(frames, looks, strict=False)
            return enhancer.stream(longest.watch(pairs, clip.start) if save_lut is not None else pairs)

        return stream

    written = render(input, output, plan, options, sdr=True, protect=protect)
    if save_lut is not None:
        fitted = longest.as_lut(enhancer)
        fitted.lut.write(save_lut)
        span = f" of frames {fitted.frames[0]} to {fitted.frames[-1]}" if len(fitted.frames) > 1 else ""
        log.info("%s approximates the enhancement%s to %.1f dB PSNR", save_lut, span, fitted.psnr)
        written.append(Path(save_lut))
    return written
