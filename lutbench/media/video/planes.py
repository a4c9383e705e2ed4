"""Colours changed on a video's own planes, from the decoder's to the encoder's, with no RGB frame between."""

from collections.abc import Iterator
from dataclasses import replace

import av

from lutbench.colour.codes import lattice
from lutbench.colour.lookup import ColourMap
from lutbench.colour.stages import Stage
from lutbench.media.transform import Planes, PlaneStream
from lutbench.media.video.format import VideoFormat
from lutbench.media.video.writer import VideoWriter
from lutbench.native.frames import YUVFormat

IDENTITY = ColourMap((Stage(lattice(2)),))


def look_up(
    lut: ColourMap,
    frame: av.VideoFrame,
    source: VideoFormat,
    result: av.VideoFrame,
    target: VideoFormat,
    upcoming: int | None = None,
) -> av.VideoFrame:
    """Fill `result` from `frame`. If many pixels are `upcoming`, the kernel bakes its table at once."""
    assert lut.kernel is not None
    for read, written in zip(source.fields(source.planes(frame)), target.fields(target.planes(result)), strict=True):
        lut.kernel.yuv(read, written, _kernel_format(source), _kernel_format(target), upcoming=upcoming)
    return result


def suits_stream(source: VideoFormat, target: VideoFormat) -> bool:
    """Whether a `PlaneStream` may take its quick way."""
    return target.chroma == "420" and not source.field_order


def through_stream(
    transform: PlaneStream,
    frames: Iterator[av.VideoFrame],
    source: VideoFormat,
    first: ColourMap | None,
    writer: VideoWriter,
) -> Iterator[av.VideoFrame]:
    """The stream is given 4:2:0, after the `first` LUT if there is one."""
    given, target = source, writer.format
    if first or source.chroma != "420":
        given = replace(target, bits=max(source.bits, target.bits), has_alpha=False)
        frames = (look_up(first or IDENTITY, frame, source, given.new_frame(), given) for frame in frames)
    inputs = (_planes_of(frame, given) for frame in frames)
    return (result.frame for result in transform.planes(inputs, lambda: _planes_of(writer.blank_frame(), target)))


def copy_left_half(frame: av.VideoFrame, result: av.VideoFrame, layout: VideoFormat) -> None:
    """Left as the picture is shown, however it is stored."""
    for plane, out in zip(layout.planes(frame)[:3], layout.planes(result), strict=False):
        shown = layout.orientation.upright(out)
        middle = shown.shape[1] // 2
        shown[:, :middle] = layout.orientation.upright(plane)[:, :middle]


def _kernel_format(layout: VideoFormat) -> YUVFormat:
    return YUVFormat(layout.to_rgb, layout.bits, layout.siting)


def _planes_of(frame: av.VideoFrame, layout: VideoFormat) -> Planes:
    return Planes(layout.planes(frame)[:3], _kernel_format(layout), frame, layout.orientation)
