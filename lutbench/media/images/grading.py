"""Photos, and folders of frames, through a transform."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from lutbench.colour.codes import to_dtype
from lutbench.media.background import ahead, behind
from lutbench.media.images.folder import ImageFrames, PictureFrames, frame_files
from lutbench.media.images.picture import Picture
from lutbench.media.images.reading import read_picture
from lutbench.media.images.transparency import filled, hidden_pixels
from lutbench.media.images.writing import write_picture
from lutbench.media.jobs import Job
from lutbench.media.options import Options, frame_rate
from lutbench.media.outputs import is_whole
from lutbench.media.progress import progress_bar
from lutbench.media.recipe import Recipe, Route, split
from lutbench.media.sequence import Excerpt
from lutbench.media.transform import Input, Transform, run

IMAGE_THREADS = min(os.cpu_count() or 1, 4)  # each holds a few copies of a photo


def grade_photo(picture: Picture, job: Job, recipe: Recipe, *, quiet: bool = False) -> Picture:
    route = recipe.route(job.source, picture, quiet=quiet)
    transform = route.transform_for(Input(*job, PictureFrames(picture, recipe.before)))
    [graded] = _graded([(picture, route)], transform, recipe.options)
    return graded


def render_frame_files(job: Job, recipe: Recipe) -> list[Path]:
    """A folder's images as one clip, into files of the same names."""
    options, rate = recipe.options, frame_rate(recipe.options.fps)
    frames = ImageFrames(frame_files(job.source), recipe.before, visible=True)
    span = frames.span(options, rate, job.source)
    outputs = [job.output / frames.paths[index].name for index in span]
    missing = {path for path in outputs if not (options.resume and is_whole(path))}
    if not missing:
        return []
    route = recipe.route(job.source, read_picture(frames.paths[span.start]))
    transform = route.transform_for(Input(*job, Excerpt(frames, span), rate, skipped=span.start))

    def pictures() -> Iterator[tuple[Picture, Route]]:
        for index in span:
            picture = read_picture(frames.paths[index])
            frames.check_size(index, picture.rgb)
            yield picture, recipe.route(frames.paths[index], picture, quiet=True)

    with (
        progress_bar(job.source.name, len(span), "frames", options.progress) as bar,
        ahead(pictures()) as inputs,
        behind(write_picture, IMAGE_THREADS) as write,
    ):
        for path, graded in zip(outputs, _graded(inputs, transform, options), strict=True):
            if path in missing:
                write(path, graded)
            bar.update()
    return [path for path in outputs if path in missing]


def _graded(pictures: Iterable[tuple[Picture, Route]], transform: Transform, options: Options) -> Iterator[Picture]:
    def inputs() -> Iterator[tuple[np.ndarray, tuple[Picture, np.ndarray | None, np.ndarray | None]]]:
        for picture, route in pictures:
            if (options.bit_depth or 8) > 8:
                picture = replace(picture, rgb=to_dtype(picture.rgb, np.uint16))
            ready = route.prepare(picture)
            # A function may measure what it is given, so it is not shown what transparency hides.
            hidden = hidden_pixels(ready) if callable(transform) else None
            yield filled(ready.rgb, hidden), (ready, hidden, route.unchanged(picture).rgb if options.split else None)

    for rgb, (ready, hidden, before) in run(transform, inputs()):
        dtype = np.dtype(np.uint8) if options.bit_depth == 8 else ready.rgb.dtype
        rgb = to_dtype(rgb, dtype)
        if hidden is not None:
            rgb = np.where(hidden[..., None], to_dtype(ready.rgb, dtype), rgb)
        alpha = None if ready.alpha is None else to_dtype(ready.alpha, dtype)
        yield replace(ready, rgb=rgb if before is None else split(before, rgb), alpha=alpha)
