"""Taking photos, videos and folders through a transform of their colours."""

import logging
import os
import time
from collections.abc import Iterable
from datetime import timedelta
from pathlib import Path
from typing import Any, overload

import numpy as np
from PIL import Image

from lutbench.colour.codes import to_dtype
from lutbench.colour.lookup import ColourMap
from lutbench.errors import LutbenchError
from lutbench.files import StrPath
from lutbench.media.background import behind
from lutbench.media.images.arrays import InMemory, as_pillow, for_file, picture_of
from lutbench.media.images.grading import IMAGE_THREADS, grade_photo, render_frame_files
from lutbench.media.images.reading import read_picture
from lutbench.media.images.writing import image_format, write_picture
from lutbench.media.jobs import Job, is_folder, list_jobs, some_of, writes_frame_files
from lutbench.media.options import Options
from lutbench.media.outputs import check_output, is_whole
from lutbench.media.paths import is_image
from lutbench.media.progress import progress_bar
from lutbench.media.recipe import Recipe
from lutbench.media.transform import Plan

log = logging.getLogger(__name__)

Source = StrPath | InMemory
Rendered = list[Path] | InMemory

_IN_MEMORY = Path("the picture")  # its name in messages
_MOST_LISTED = 50  # more photos than this get a bar in place of a line each


@overload
def render(source: Source, output: StrPath, plan: Plan, options: Options | None = ..., **more: Any) -> list[Path]: ...
@overload
def render(source: Source, output: None, plan: Plan, options: Options | None = ..., **more: Any) -> InMemory: ...
@overload
def render(
    source: Source, output: StrPath | None, plan: Plan, options: Options | None = ..., **more: Any
) -> Rendered: ...
def render(  # type: ignore[misc]
    source: Source,
    output: StrPath | None,
    plan: Plan,
    options: Options | None = None,
    *,
    sdr: bool = False,
    protect: Iterable[StrPath] = (),
    before: ColourMap | None = None,
    after: ColourMap | None = None,
) -> Rendered:
    """Write `source`, a photo, a video or a folder, to `output` with new colours, and list what was written.

    A photo may be an array or an image of Pillow's. With no `output` it is returned instead: as an array of the same
    type if it was one, and otherwise as an image of Pillow's.

    `plan` is a LUT, or a function that is given each `Input` and returns a LUT, a list of (first frame, LUT),
    or a function from an iterator of (H, W, 3) frames to as many new ones. With `sdr`, those frames are sRGB
    or BT.709 whatever the input. `before` converts the input's own values to those, and `after` follows the
    transform. No output may replace a file in `protect`.
    """
    recipe = Recipe(plan, options or Options(), sdr, before, after)
    if not isinstance(source, str | os.PathLike):
        return _render_in_memory(source, output, recipe, protect)
    if output is None:
        if not is_image(source) or is_folder(source):
            raise LutbenchError(f"{source} needs an output: only a single photo can be returned")
        return as_pillow(grade_photo(read_picture(source), Job(Path(source), _IN_MEMORY), recipe))
    jobs = list_jobs(source, output, recipe.options, protect)
    if is_folder(source) and not recipe.options.frames:
        return _render_folder(Path(source), Path(output), jobs, recipe)
    if not (written := _render_job(jobs[0], recipe)):
        log.info("%s is already there", jobs[0].output)
    return written


def _render_in_memory(image: InMemory, output: StrPath | None, recipe: Recipe, protect: Iterable[StrPath]) -> Rendered:
    picture = picture_of(image)
    if output is not None:
        image_format(Path(output))
        check_output(output, recipe.options.overwrite, protect)
    graded = grade_photo(picture, Job(_IN_MEMORY, Path(output or _IN_MEMORY)), recipe)
    if output is not None:
        write_picture(output, for_file(graded))
        return [Path(output)]
    if isinstance(image, Image.Image):
        return as_pillow(graded)
    pixels, dtype = graded.pixels(), np.asarray(image).dtype
    return to_dtype(pixels, dtype.name) if dtype.kind == "f" else pixels


def _render_job(job: Job, recipe: Recipe) -> list[Path]:
    """The files written: none if `resume` found them all whole."""
    if writes_frame_files(job, recipe.options):
        return render_frame_files(job, recipe)
    if recipe.options.resume and is_whole(job.output):
        return []
    if job.is_photo:
        write_picture(job.output, grade_photo(read_picture(job.source), job, recipe))
    else:
        from lutbench.media.video.grading import render_clip

        render_clip(job, recipe)
    return [job.output]


def _render_folder(folder: Path, output: Path, jobs: list[Job], recipe: Recipe) -> list[Path]:
    """Each file on its own, so that a bad one does not stop the rest."""
    started, shown = time.monotonic(), recipe.options.progress
    results: dict[Job, list[Path]] = {}

    def attempt(job: Job) -> None:
        try:
            results[job] = _render_job(job, recipe)
        except LutbenchError as error:
            log.error("%s", error)

    def announce(number: int, job: Job) -> None:
        if shown:
            log.info("%d of %d: %s", number, len(jobs), job.source.relative_to(folder))

    photos = [job for job in jobs if job.is_photo]
    many = len(photos) > _MOST_LISTED
    with (
        progress_bar(folder.name, len(photos), "images", shown and many) as bar,
        behind(attempt, IMAGE_THREADS) as pool,
    ):
        for number, job in enumerate(photos, 1):
            if not many:
                announce(number, job)
            # A planning function may hold a network, and stays on the caller's thread.
            (pool if isinstance(recipe.plan, ColourMap) else attempt)(job)
            bar.update()
    for number, job in enumerate((job for job in jobs if not job.is_photo), len(photos) + 1):
        announce(number, job)
        attempt(job)

    written = [path for job in jobs for path in results.get(job, ())]
    summary = f"{len(written)} of {len(jobs)} files written to {output}"
    summary += f" in {timedelta(seconds=round(time.monotonic() - started))}"
    if len(results) > len(written):
        summary += f", {len(results) - len(written)} already there"
    if failed := [job.source.relative_to(folder) for job in jobs if job not in results]:
        raise LutbenchError(f"{len(failed)} of {len(jobs)} files failed ({some_of(failed)}); {summary}")
    log.info("%s", summary)
    return written
