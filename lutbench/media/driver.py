"""Taking photos, videos and folders through a transform of their colours."""

import logging
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from lutbench.colour import hdr
from lutbench.colour.codes import to_dtype
from lutbench.colour.lookup import ColourMap
from lutbench.errors import LutbenchError
from lutbench.files import StrPath
from lutbench.media.background import ahead, behind
from lutbench.media.images.folder import ImageFrames, frame_files
from lutbench.media.images.picture import Picture
from lutbench.media.images.stills import read_picture, write_picture
from lutbench.media.jobs import Job, list_jobs
from lutbench.media.options import Options, frame_rate
from lutbench.media.paths import is_image, is_video
from lutbench.media.progress import progress_bar
from lutbench.media.transform import Input, Plan, run, transform_for

log = logging.getLogger(__name__)

_IMAGE_THREADS = min(os.cpu_count() or 1, 4)  # each holds a few copies of a photo


def render(
    source: StrPath,
    output: StrPath,
    plan: Plan,
    options: Options | None = None,
    *,
    sdr: bool = False,
    protect: Iterable[StrPath] = (),
) -> list[Path]:
    """Write `source`, a photo, a video or a folder, to `output` with new colours, and list what was written.

    `plan` is a LUT, or a function that is given each `Input` and returns a LUT, a list of (first frame, LUT),
    or a function from an iterator of (H, W, 3) frames to as many new ones. With `sdr`, those frames are sRGB
    or BT.709 whatever the input. No output may replace a file in `protect`.
    """
    options = options or Options()
    jobs = list_jobs(source, output, options, protect)
    if len(jobs) == 1:
        return _render_job(jobs[0], plan, options, sdr)

    failed = []

    def attempt(job: Job) -> None:
        try:
            _render_job(job, plan, options, sdr)
        except LutbenchError as error:
            log.error("%s", error)
            failed.append(job)

    photos = [job for job in jobs if is_image(job.source)]
    with (
        progress_bar(Path(source).name, len(photos), "images", options.progress and bool(photos)) as bar,
        behind(attempt, _IMAGE_THREADS) as in_parallel,
    ):
        for job in photos:
            # A planning function may hold a network, and stays on the caller's thread.
            (in_parallel if isinstance(plan, ColourMap) else attempt)(job)
            bar.update()
    for job in jobs:
        if not is_image(job.source):
            attempt(job)
    if failed:
        raise LutbenchError(f"{len(failed)} of {len(jobs)} files failed; the others are in {output}")
    return [job.output for job in jobs]


def _render_job(job: Job, plan: Plan, options: Options, sdr: bool) -> list[Path]:
    if job.source.is_file() and is_image(job.source):
        picture = _read(job.source, options, sdr)
        clip = Input(*job, ImageFrames([job.source]))
        [(rgb, _)] = run(transform_for(clip, plan), [(picture.rgb, None)])
        _write(job.output, picture, rgb, options)
        return [job.output]
    if job.source.is_dir() and options.preview is None and (job.output.is_dir() or not is_video(job.output)):
        return _render_frame_files(job, plan, options, sdr)
    from lutbench.media.video import grading

    (grading.render_video if options.preview is None else grading.render_preview)(job, plan, options, sdr)
    return [job.output]


def _render_frame_files(job: Job, plan: Plan, options: Options, sdr: bool) -> list[Path]:
    frames = ImageFrames(frame_files(job.source))
    transform = transform_for(Input(*job, frames, frame_rate(options.fps)), plan)

    def pictures() -> Iterator[tuple[np.ndarray, Picture]]:
        for index, path in enumerate(frames.paths):
            picture = _read(path, options, sdr)
            frames.check_size(index, picture.rgb)
            yield picture.rgb, picture

    outputs = [job.output / path.name for path in frames.paths]
    with (
        progress_bar(job.source.name, len(frames), "frames", options.progress) as bar,
        ahead(pictures()) as inputs,
        behind(_write, _IMAGE_THREADS) as write,
    ):
        for path, (rgb, picture) in zip(outputs, run(transform, inputs), strict=True):
            write(path, picture, rgb, options)
            bar.update()
    return outputs


def _read(path: Path, options: Options, sdr: bool) -> Picture:
    picture = read_picture(path)
    if (options.bit_depth or 8) > 8:
        picture = replace(picture, rgb=to_dtype(picture.rgb, np.uint16))
    if sdr and picture.transfer in hdr.HDR_NAMES:
        log.info("%s is HDR (%s): tone-mapping it to SDR first", path, hdr.HDR_NAMES[picture.transfer])
    return picture.in_srgb() if sdr else picture


def _write(path: Path, original: Picture, rgb: np.ndarray, options: Options) -> None:
    dtype = np.dtype(np.uint8) if options.bit_depth == 8 else original.rgb.dtype
    alpha = None if original.alpha is None else to_dtype(original.alpha, dtype)
    write_picture(path, replace(original, rgb=to_dtype(rgb, dtype), alpha=alpha))
