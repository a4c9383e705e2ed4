"""Opening an input only to look at it, when the LUT is all that is wanted."""

import os
from collections.abc import Iterator
from pathlib import Path

from lutbench.errors import LutbenchError
from lutbench.lut import LUT
from lutbench.media import Input, Options, Source, is_folder, is_image, list_media
from lutbench.media.images.arrays import picture_of
from lutbench.media.images.folder import ImageFrames, PictureFrames, frame_files
from lutbench.media.options import frame_rate
from lutbench.media.sequence import Excerpt


def inputs_of(source: Source, options: Options, before: LUT | None) -> Iterator[Input]:
    """What `render` would show its plan. There is no output, so each stands for its own."""
    for flag in ("preview", "split", "codec", "crf", "preset", "bit_depth", "chroma", "recursive", "resume"):
        if getattr(options, flag) is not getattr(Options, flag):
            raise LutbenchError(f"--{flag} is for rendering, and the output is only a LUT: leave it out")
    if not isinstance(source, str | os.PathLike):
        yield Input(Path("the picture"), Path("the picture"), PictureFrames(picture_of(source), before))
        return
    path = Path(source)
    if is_folder(source) and options.frames:
        frames, rate = ImageFrames(frame_files(path), before, visible=True), frame_rate(options.fps)
        span = frames.span(options, rate, path)
        yield Input(path, path, Excerpt(frames, span), rate, skipped=span.start)
        return
    files = list_media(path) if is_folder(source) else [path]
    if not files:
        raise LutbenchError(f"{path}: no images or videos directly in it")
    for file in files:
        if is_image(file):
            yield Input(file, file, ImageFrames([file], before, visible=True))
        else:
            from lutbench.media.video.seeking import VideoFrames

            video = VideoFrames(file, options, before)
            yield Input(file, file, video, video.rate, skipped=video.indices.start)
