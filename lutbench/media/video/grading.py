"""Video through a transform, with decoding, lookup and encoding side by side."""

import itertools
import logging
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace

import av
import numpy as np

from lutbench import native
from lutbench.colour import hdr, yuv
from lutbench.colour.codes import to_dtype
from lutbench.colour.lookup import ColourMap
from lutbench.errors import LutbenchError
from lutbench.media.background import ahead, behind
from lutbench.media.images.folder import ImageFrames, frame_files
from lutbench.media.images.picture import Picture, sdr_lookup
from lutbench.media.images.stills import write_picture
from lutbench.media.jobs import Job
from lutbench.media.options import Options, frame_rate
from lutbench.media.progress import progress_bar
from lutbench.media.recipe import Recipe
from lutbench.media.transform import Input, Plan, Planes, PlaneStream, Transform, luts_by_frame, run, transform_for
from lutbench.media.video.format import VideoFormat
from lutbench.media.video.reader import VideoReader
from lutbench.media.video.seeking import VideoFrames
from lutbench.media.video.writer import Stamp, VideoWriter, open_writer
from lutbench.native.frames import YUVFormat

log = logging.getLogger(__name__)

_PREVIEW_RUN_UP = 16  # frames, so that a transform that looks back in time has settled

Graded = Iterable[tuple[av.VideoFrame | np.ndarray, Stamp]]


def render_clip(job: Job, recipe: Recipe) -> None:
    render = render_video if recipe.options.preview is None else render_preview
    render(job, recipe.plan, recipe.options, recipe.sdr)


def render_video(job: Job, plan: Plan, options: Options, sdr: bool) -> None:
    clip = _open_clip(job, options, sdr)
    if not isinstance(clip.frames, VideoFrames):
        _encode_frame_files(clip, transform_for(clip, plan), options)
        return
    source = clip.frames.format
    tone_map = sdr_lookup(source.transfer, source.primaries) if sdr and source.is_hdr else None
    with (
        VideoReader(job.source) as reader,
        open_writer(job.output, source.tone_mapped() if tone_map else source, options, reader) as writer,
        ExitStack() as threads,
    ):
        transform = transform_for(clip, plan)
        decoded = reader.frames(source, writer.carry)
        graded: Graded
        if not callable(transform) and native.available():
            known = reader.estimated_length if isinstance(transform, ColourMap) else 0
            frames = threads.enter_context(ahead(decoded))
            graded = _on_planes(frames, source, writer, luts_by_frame(transform, tone_map), known)
        elif isinstance(transform, PlaneStream) and _suits_planes(source) and _suits_planes(writer.format):
            graded = _stream_planes(threads.enter_context(ahead(decoded)), source, writer, transform)
        else:
            from lutbench.media.video.convert import to_rgb

            deep = writer.format.bits > 8
            pairs = ((to_rgb(frame, source, sdr=sdr, deep=deep), _stamp(frame, source)) for frame in decoded)
            graded = run(transform, threads.enter_context(ahead(pairs)))
        _encode(clip, graded, writer, reader.estimated_length, options)


def _open_clip(job: Job, options: Options, sdr: bool) -> Input:
    if job.source.is_dir():
        return Input(*job, ImageFrames(frame_files(job.source)), frame_rate(options.fps))
    frames = VideoFrames(job.source)
    for remark in frames.remarks:
        log.warning("%s: %s", job.source, remark)
    if sdr and frames.format.is_hdr:
        name = hdr.HDR_NAMES[frames.format.transfer]
        log.info("%s is HDR (%s): tone-mapping it to SDR first, so the output is SDR", job.source, name)
    return Input(*job, frames, frames.rate)


def _stamp(frame: av.VideoFrame, source: VideoFormat) -> Stamp:
    return Stamp(frame.pts or 0, frame.duration, source.planes(frame)[3] if source.has_alpha else None)


def _on_planes(
    frames: Iterator[av.VideoFrame], source: VideoFormat, writer: VideoWriter, luts: Iterator[ColourMap], known: int
) -> Graded:
    """The fast path: one kernel from the decoder's planes to the encoder's, with no RGB frame between.

    If the first LUT is `known` to last for many frames, the kernel bakes it at once.
    """
    target = writer.format
    formats = [YUVFormat(layout.to_rgb, layout.bits, layout.siting) for layout in (source, target)]
    upcoming = known * source.width * source.height or None
    for frame, lut in zip(frames, luts, strict=False):
        result = writer.blank_frame()
        assert lut.kernel is not None
        lut.kernel.yuv(source.planes(frame)[:3], target.planes(result)[:3], *formats, upcoming=upcoming)
        upcoming = None
        yield result, _stamp(frame, source)


def _suits_planes(layout: VideoFormat) -> bool:
    return layout.chroma == "420" and not layout.is_hdr and layout.primaries not in (hdr.BT2020, hdr.DISPLAY_P3)


def _stream_planes(
    frames: Iterator[av.VideoFrame], source: VideoFormat, writer: VideoWriter, transform: PlaneStream
) -> Graded:
    stamps: deque[Stamp] = deque()

    def planes_of(frame: av.VideoFrame, layout: VideoFormat) -> Planes:
        return Planes(layout.planes(frame)[:3], YUVFormat(layout.to_rgb, layout.bits, layout.siting), frame)

    def inputs() -> Iterator[Planes]:
        for frame in frames:
            stamps.append(_stamp(frame, source))
            yield planes_of(frame, source)

    for result in transform.planes(inputs(), lambda: planes_of(writer.blank_frame(), writer.format)):
        yield result.frame, stamps.popleft()


def _encode_frame_files(clip: Input, transform: Transform, options: Options) -> None:
    height, width = clip.size
    bits = 8 * clip.frames.read(0, 1).itemsize
    source = VideoFormat(width, height, bits, "444", yuv.RGB, True, primaries=hdr.BT709, transfer=1)
    with open_writer(clip.output, source, options) as writer, ahead(clip.frames) as frames:
        dtype = np.promote_types(source.dtype, writer.format.dtype)
        pairs = ((to_dtype(rgb, dtype), Stamp(index, 1)) for index, rgb in enumerate(frames))
        _encode(clip, run(transform, pairs), writer, len(clip.frames), options)


def _encode(clip: Input, graded: Graded, writer: VideoWriter, length: int, options: Options) -> None:
    with progress_bar(clip.path.name, length, "frames", options.progress) as bar, behind(writer.write) as write:
        for picture, stamp in graded:
            write(picture, stamp)
            bar.update()


def render_preview(job: Job, plan: Plan, options: Options, sdr: bool) -> None:
    """Write the one frame that is on the screen at `options.preview`."""
    import cv2

    from lutbench.media.video.convert import to_rgb

    clip = _open_clip(job, options, sdr)
    frames, seconds = clip.frames, options.preview or 0
    index = frames.index_at(seconds) if isinstance(frames, VideoFrames) else int(seconds * options.fps + 1e-6)
    if index >= len(frames):
        length = len(frames) / (clip.rate or 1)
        raise LutbenchError(f"{job.source}: --preview {seconds:g} is past the end, at {float(length):.2f} s")
    clip = replace(clip, start=max(0, index - _PREVIEW_RUN_UP))
    transform = transform_for(clip, plan)
    start = clip.start if callable(transform) else index
    if isinstance(frames, VideoFrames):
        inputs = (to_rgb(frame, frames.format, sdr=sdr) for frame in frames.decode_from(start))
    else:
        inputs = (frames.read(at, 1)[0] for at in range(start, len(frames)))
    rgb, _ = next(itertools.islice(run(transform, zip(inputs, itertools.count()), start), index - start, None))
    picture = Picture(rgb)
    if isinstance(frames, VideoFrames):
        source = frames.format
        if source.pixel_aspect not in (None, 1):
            stretch = (float(source.pixel_aspect or 1), 1.0)[:: -1 if source.orientation.transpose else 1]
            picture = Picture(cv2.resize(rgb, None, fx=stretch[0], fy=stretch[1], interpolation=cv2.INTER_CUBIC))
        if source.is_hdr and not sdr:
            picture = replace(picture, primaries=source.primaries, transfer=source.transfer)
    write_picture(job.output, picture)
