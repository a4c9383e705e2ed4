"""Bringing every frame to the clip's one format, whatever changes on the way."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction

import av
import numpy as np
from av.video.reformatter import Interpolation, VideoReformatter

from lutbench.colour import yuv
from lutbench.colour.to_rec709 import from_rec709_lookup, rec709_lookup
from lutbench.media.video.format import VideoFormat, described, tags_of


class FrameFilter:
    """One of FFmpeg's filters that gives a frame for a frame."""

    def __init__(self, name: str, arguments: str) -> None:
        self._filter = name, arguments
        self._graph: av.filter.Graph | None = None
        self._form = ""

    def __call__(self, frame: av.VideoFrame) -> av.VideoFrame:
        form = (
            f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}:time_base={frame.time_base or 1}"
            f":colorspace={frame.colorspace}:range={frame.color_range}"
        )
        if self._graph is None or form != self._form:
            graph = self._graph = av.filter.Graph()
            graph.threads, self._form = 1, form
            graph.link_nodes(graph.add("buffer", form), graph.add(*self._filter), graph.add("buffersink")).configure()
        self._graph.vpush(frame)
        return self._graph.vpull()


class Resizer:
    """Brings frames to one planar format and size, with their colours as they are."""

    def __init__(self) -> None:
        self._reformatter = VideoReformatter()

    def __call__(self, frame: av.VideoFrame, layout: VideoFormat) -> av.VideoFrame:
        wanted = (layout.width, layout.height, layout.pixel_format)
        if (frame.width, frame.height, frame.format.name.replace("yuvj", "yuv")) == wanted:
            return frame
        frame.colorspace = layout.matrix
        return self._reformatter.reformat(
            frame,
            *wanted,
            interpolation=Interpolation.AREA | Interpolation.ACCURATE_RND,
            src_color_range=layout.color_range,
            dst_color_range=layout.color_range,
            threads=1,
        )


class Conformer:
    """Crops each frame as the container asks, and converts it to the clip's format. Most pass untouched."""

    def __init__(self, layout: VideoFormat, stream: av.VideoStream, on_other_size: Callable[[int, int], None]) -> None:
        self._layout, self._stream, self._on_other_size = layout, stream, on_other_size
        left, right, top, bottom = layout.crop
        self._crop = FrameFilter("crop", f"iw-{left + right}:ih-{top + bottom}:{left}:{top}:exact=1")
        self._resize = Resizer()
        self._first_aspect = stream.codec_context.sample_aspect_ratio
        self._seen, self._own = (layout.tags, layout.width, layout.height), layout

    def __call__(self, frame: av.VideoFrame) -> av.VideoFrame:
        layout = self._layout
        if any(layout.crop) and layout.can_crop(frame):
            frame = self._crop(frame)
        if (seen := (tags_of(frame), frame.width, frame.height)) != self._seen:
            self._seen, self._own = seen, self._fitted(frame)
            if seen[1:] != (layout.width, layout.height):
                self._on_other_size(*seen[1:])
        frame = self._resize(frame, self._own)
        return frame if self._own == layout else self._redrawn(frame)

    def _fitted(self, frame: av.VideoFrame) -> VideoFormat:
        """A frame's own colours, at the largest size that has its shape and fits the clip."""
        layout = own = self._layout
        if tags_of(frame) != layout.tags:
            found = described(frame)
            own = replace(own, matrix=found.matrix, full_range=found.full_range)
            if rec709_lookup(found.transfer, found.primaries) is not rec709_lookup(own.transfer, own.primaries):
                own = replace(own, primaries=found.primaries, transfer=found.transfer)
            own = replace(own, chroma="444") if own.matrix == yuv.RGB else own
        # Broadcasts switch to fewer, wider pixels and keep their shape.
        aspect = self._stream.codec_context.sample_aspect_ratio
        stretch = aspect / self._first_aspect if aspect and self._first_aspect else 1
        wider = Fraction(frame.width * layout.height, frame.height * layout.width) * stretch
        if abs(wider - 1) < 0.03:  # as when 1080 lines are stored as 1088
            return own
        width, height = (layout.width, layout.height / wider) if wider > 1 else (layout.width * wider, layout.height)
        return replace(own, width=max(1, round(width)), height=max(1, round(height)))

    def _redrawn(self, frame: av.VideoFrame) -> av.VideoFrame:
        """Through RGB to the clip's colours, between black bars if its shape differs."""
        from lutbench.media.video.convert import from_rgb, to_rgb

        own, layout = (replace(form, display_matrix=None) for form in (self._own, self._layout))
        rgb = to_rgb(frame, own, deep=True)
        if (own.transfer, own.primaries) != (layout.transfer, layout.primaries):
            for lookup in (
                rec709_lookup(own.transfer, own.primaries),
                from_rec709_lookup(layout.transfer, layout.primaries),
            ):
                rgb = lookup.apply(rgb) if lookup else rgb
        rows, columns = layout.height - own.height, layout.width - own.width
        bars = ((rows // 2, rows - rows // 2), (columns // 2, columns - columns // 2))
        result = layout.new_frame()
        from_rgb(np.pad(rgb, (*bars, (0, 0))), result, layout)
        if layout.has_alpha:
            layout.planes(result)[3][:] = np.pad(own.planes(frame)[3], bars)
        result.pts, result.duration = frame.pts, frame.duration
        return result
