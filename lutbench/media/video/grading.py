"""Video through a transform, with decoding, lookup and encoding side by side."""

import logging
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple, NoReturn

import av
import numpy as np

from lutbench import native
from lutbench.colour import hdr, yuv
from lutbench.colour.codes import to_dtype
from lutbench.colour.lookup import ColourMap
from lutbench.colour.to_rec709 import needs_conversion, rec709_lookup
from lutbench.errors import LutbenchError
from lutbench.media.background import ahead, behind
from lutbench.media.images.folder import ImageFrames, frame_files
from lutbench.media.images.picture import Picture
from lutbench.media.images.reading import read_picture
from lutbench.media.images.writing import write_picture
from lutbench.media.jobs import Job
from lutbench.media.options import PIPE, Options, frame_rate
from lutbench.media.progress import progress_bar
from lutbench.media.recipe import Recipe, Route, split
from lutbench.media.sequence import Excerpt, Frames
from lutbench.media.times import show_time
from lutbench.media.transform import Input, PlaneStream, Transform, luts_by_frame, run
from lutbench.media.video import planes, preview
from lutbench.media.video.format import VideoFormat
from lutbench.media.video.reader import VideoReader
from lutbench.media.video.seeking import VideoFrames
from lutbench.media.video.writer import Origin, Stamp, VideoWriter, open_writer

log = logging.getLogger(__name__)

Graded = Iterable[tuple[av.VideoFrame | np.ndarray, Stamp]]


class _Colours(NamedTuple):
    """A route, for video of one format."""

    source: VideoFormat
    output: VideoFormat
    first: ColourMap | None  # from the source's values to those that the transform takes
    unchanged: ColourMap | None  # from the source's values to the same picture under the output's tags

    @classmethod
    def of(cls, source: VideoFormat, route: Route, options: Options) -> "_Colours":
        is_other = route.kind != "native" and needs_conversion(source.transfer, source.primaries)
        is_needed = is_other and (route.kind == "look" or options.split)
        shown = rec709_lookup(source.transfer, source.primaries) if is_needed else None
        output = source.in_rec709() if is_other or route.kind == "conversion" else source
        return cls(source, output, shown if route.kind == "look" else route.before, shown)


def render_clip(job: Job, recipe: Recipe) -> None:
    """Write a video, or one frame as a preview, from a video, a pipe or a folder of frames."""
    options = recipe.options
    if job.source == PIPE:
        _render_pipe(job, recipe)
    elif job.source.is_dir():
        _render_frame_files(job, recipe)
    else:
        frames = VideoFrames(job.source, options, recipe.before)
        clip = Input(*job, frames, frames.rate, skipped=frames.indices.start)
        route = recipe.route(job.source, frames.format)
        _warn(clip, frames.remarks, frames.damaged_at)
        if options.preview is not None:
            _preview_video(clip, frames, route, options)
            return
        with frames.open(with_sound=True) as reader:
            colours = _Colours.of(frames.format, route, options)
            origin = Origin(reader, frames.window, frames.changing_sound)
            with open_writer(job.output, colours.output, options, origin) as writer:
                decoded = frames.decode(reader, 0, writer.carry)
                _grade(clip, route.transform_for(clip), decoded, colours, writer, len(frames), options)
            _warn(clip, reader.resized, [] if frames.damaged_at else reader.damaged_at)


def _warn(clip: Input, remarks: list[str], damaged_at: list[float]) -> None:
    for remark in remarks:
        log.warning("%s: %s", clip.path, remark)
    if damaged_at:
        log.warning("%s: damaged or cut at %s: keeping what can be decoded", clip.path, show_time(min(damaged_at)))


class _Piped(Frames):
    """Stands for frames that pass only once."""

    def __init__(self, size: tuple[int, int]) -> None:
        self._size = size

    @property
    def size(self) -> tuple[int, int]:
        return self._size

    def __len__(self) -> int:
        _refuse_pipe("looking at the whole clip first")

    def read(self, start: int, count: int) -> np.ndarray:
        _refuse_pipe("looking at the whole clip first")


def _refuse_pipe(reason: str) -> NoReturn:
    raise LutbenchError(f"{reason} needs to seek, which a pipe cannot: save the input to a file")


def _render_pipe(job: Job, recipe: Recipe) -> None:
    options = recipe.options
    for name in ("start", "end", "preview"):
        if getattr(options, name) is not None:
            _refuse_pipe(f"--{name}")
    with VideoReader(PIPE, watch=True, keep_going=options.keep_going) as reader:
        source, _ = reader.probe()
        clip = Input(reader.path, job.output, _Piped(source.upright_size), reader.rate)
        route = recipe.route(reader.path, source)
        _warn(clip, reader.remarks(), [])
        colours, transform = _Colours.of(source, route, options), route.transform_for(clip)
        with open_writer(job.output, colours.output, options, Origin(reader, None, {})) as writer:
            _grade(clip, transform, reader.frames(source, writer.carry), colours, writer, 0, options)
            assert reader.timeline
            if (damage := reader.timeline.damage(None, finished=True)) is not None:
                reader.found_damage(damage)
        _warn(clip, reader.resized, reader.damaged_at)


def _grade(
    clip: Input,
    transform: Transform,
    decoded: Iterator[av.VideoFrame],
    colours: _Colours,
    writer: VideoWriter,
    length: int,
    options: Options,
) -> None:
    """Take the quickest way that suits the transform. `length` is 0 if it is not known."""
    source, target = colours.source, writer.format
    waiting: deque[tuple[Stamp, av.VideoFrame | None]] = deque()

    def noted() -> Iterator[av.VideoFrame]:
        for frame in decoded:
            alpha = source.planes(frame)[3] if source.has_alpha else None
            waiting.append((Stamp(frame.pts or 0, frame.duration, alpha), frame if options.split else None))
            yield frame

    def as_rgb(frame: av.VideoFrame, lookup: ColourMap | None) -> np.ndarray:
        from lutbench.media.video.convert import to_rgb  # OpenCV, which the other ways do not need

        return to_rgb(frame, source, lookup, deep=target.bits > 8)

    def stamped(results: Iterable[av.VideoFrame | np.ndarray]) -> Graded:
        scratch = target.new_frame() if options.split else None
        for result in results:
            stamp, original = waiting.popleft()
            if original and isinstance(result, np.ndarray):
                result = split(as_rgb(original, colours.unchanged), result)
            elif original and scratch and isinstance(result, av.VideoFrame):
                planes.look_up(colours.unchanged or planes.IDENTITY, original, source, scratch, target)
                planes.copy_left_half(scratch, result, target)
            yield result, stamp

    if not callable(transform) and native.available():
        pixels = length * source.width * source.height if isinstance(transform, ColourMap) else 0
        with ahead(noted()) as frames:
            results = (
                planes.look_up(lut, frame, source, writer.blank_frame(), target, pixels or None)
                for frame, lut in zip(frames, luts_by_frame(transform, colours.first), strict=False)
            )
            _encode(clip, stamped(results), writer, length, options)
    elif isinstance(transform, PlaneStream) and native.available() and planes.suits_stream(source, target):
        with ahead(noted()) as frames:
            filled = planes.through_stream(transform, frames, source, colours.first, writer)
            _encode(clip, stamped(filled), writer, length, options)
    else:
        with ahead((as_rgb(frame, colours.first), None) for frame in noted()) as inputs:
            _encode(clip, stamped(rgb for rgb, _ in run(transform, inputs)), writer, length, options)


def _encode(clip: Input, graded: Graded, writer: VideoWriter, length: int, options: Options) -> None:
    with progress_bar(clip.path.name, length, "frames", options.progress) as bar, behind(writer.write) as write:
        for picture, stamp in graded:
            write(picture, stamp)
            bar.update()


def _render_frame_files(job: Job, recipe: Recipe) -> None:
    options, rate = recipe.options, frame_rate(recipe.options.fps)
    files = ImageFrames(frame_files(job.source), recipe.before, visible=True)
    span = files.span(options, rate, job.source)
    clip = Input(*job, Excerpt(files, span), rate, skipped=span.start)
    first = read_picture(files.paths[span.start])
    route = recipe.route(job.source, first)
    if route.kind == "native" and not needs_conversion(first.transfer, first.primaries):
        route = replace(route, kind="look")  # a video holds no ICC profile
    first = route.prepare(first)
    transfer = first.transfer if first.transfer in hdr.HDR_NAMES else 1
    source = VideoFormat(*clip.size[::-1], 8 * first.rgb.itemsize, "444", yuv.RGB, True, first.primaries, transfer)
    source = replace(source, has_alpha=first.alpha is not None and first.alpha.min() < np.iinfo(source.dtype).max)

    def pictures(start: int, dtype: np.dtype = source.dtype) -> Iterator[tuple[np.ndarray, Picture]]:
        for index in span[start:]:
            picture = read_picture(files.paths[index])
            files.check_size(index, picture.rgb)
            yield route.prepare(replace(picture, rgb=to_dtype(picture.rgb, dtype))).rgb, picture

    def finished(rgb: np.ndarray, original: Picture) -> np.ndarray:
        return split(route.unchanged(original).rgb, rgb) if options.split else rgb

    def stamp(index: int, original: Picture) -> Stamp:
        alpha = np.ones(clip.size, np.float32) if original.alpha is None and source.has_alpha else original.alpha
        return Stamp(index, 1, None if alpha is None else to_dtype(alpha, source.dtype))

    if options.preview is not None:
        rgb, original = preview.transformed(clip, route, options.preview, pictures)
        write_picture(job.output, replace(first, rgb=finished(rgb, original), alpha=None).in_srgb())
        return
    with (
        open_writer(job.output, source, options) as writer,
        ahead(pictures(0, np.promote_types(source.dtype, writer.format.dtype))) as inputs,
    ):
        results = enumerate(run(route.transform_for(clip), inputs))
        graded = ((finished(rgb, original), stamp(index, original)) for index, (rgb, original) in results)
        _encode(clip, graded, writer, len(span), options)


def _preview_video(clip: Input, frames: VideoFrames, route: Route, options: Options) -> None:
    from lutbench.media.video.convert import to_rgb

    source, output, first, unchanged = _Colours.of(frames.format, route, options)

    def inputs(start: int) -> Iterator[tuple[np.ndarray, av.VideoFrame]]:
        return ((to_rgb(frame, source, first), frame) for frame in frames.decode_from(start))

    rgb, original = preview.transformed(clip, route, options.preview or 0, inputs)
    if options.split:
        rgb = split(to_rgb(original, source, unchanged), rgb)
    shown = rec709_lookup(output.transfer, output.primaries)
    write_picture(clip.output, Picture(preview.with_square_pixels(shown.apply(rgb) if shown else rgb, source)))
