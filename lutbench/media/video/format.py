"""How a clip's frames are stored and shown."""

import functools
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Literal

import av
import numpy as np
from av.video.reformatter import Interpolation
from numpy.typing import DTypeLike

from lutbench.colour import hdr, yuv
from lutbench.media.options import Chroma
from lutbench.media.orientation import Orientation

UNSPECIFIED = 2  # as primaries, transfer or matrix
LIMITED_RANGE, FULL_RANGE = 1, 2
DEPTHS = (8, 10, 12, 16)

Siting = Literal["left", "center", "topleft"]


@dataclass(frozen=True)
class VideoFormat:
    """Frames are handled as three planes and perhaps alpha. Colour tags are ITU-T H.273 codes."""

    width: int
    height: int
    bits: int
    chroma: Chroma
    matrix: int
    full_range: bool
    primaries: int = UNSPECIFIED
    transfer: int = UNSPECIFIED
    siting: Siting = "center"
    has_alpha: bool = False
    display_matrix: tuple[int, ...] | None = None
    pixel_aspect: Fraction | None = None
    field_order: Literal["tff", "bff"] | None = None
    mastering_display: bytes | None = None  # these two are FFmpeg's structures for HDR10's metadata
    light_level: bytes | None = None
    crop: tuple[int, int, int, int] = (0, 0, 0, 0)  # already taken off the size: left, right, top, bottom
    tags: tuple[object, ...] = ()  # as the first frame states them

    @property
    def pixel_format(self) -> str:
        alpha = "a" * self.has_alpha
        layout = f"gbr{alpha}p" if self.matrix == yuv.RGB else f"yuv{alpha}{self.chroma}p"
        return layout if self.bits == 8 else f"{layout}{self.bits}le"

    @property
    def dtype(self) -> np.dtype:
        return np.dtype(np.uint8 if self.bits == 8 else np.uint16)

    @property
    def color_range(self) -> int:
        return FULL_RANGE if self.full_range else LIMITED_RANGE

    @functools.cached_property
    def to_rgb(self) -> np.ndarray:
        return yuv.to_rgb_affine(self.matrix, self.full_range, self.bits)

    @property
    def is_hdr(self) -> bool:
        return self.transfer in hdr.HDR_NAMES

    @property
    def orientation(self) -> Orientation:
        return Orientation.from_display_matrix(self.display_matrix) if self.display_matrix else Orientation()

    @property
    def upright_size(self) -> tuple[int, int]:
        """(height, width)"""
        return (self.width, self.height) if self.orientation.transpose else (self.height, self.width)

    def in_rec709(self) -> "VideoFormat":
        matrix = yuv.RGB if self.matrix == yuv.RGB else yuv.BT709
        return replace(self, matrix=matrix, primaries=hdr.BT709, transfer=1, mastering_display=None, light_level=None)

    def can_crop(self, frame: av.VideoFrame) -> bool:
        left, right, top, bottom = self.crop
        return left + right < frame.width and top + bottom < frame.height

    def planes(self, frame: av.VideoFrame) -> list[np.ndarray]:
        """Writable views of a frame of this format, without any padding."""
        rows = (self.height + 1) // 2 if self.chroma == "420" else self.height
        columns = self.width if self.chroma == "444" else (self.width + 1) // 2
        shapes = [(self.height, self.width), (rows, columns), (rows, columns), (self.height, self.width)]
        return [_samples(plane, self.dtype)[:h, :w] for plane, (h, w) in zip(frame.planes, shapes, strict=False)]

    def fields(self, planes: list[np.ndarray]) -> list[list[np.ndarray]]:
        """The Y, U and V of each field, to be worked on in turn, or of the whole frame if it is progressive.

        The rows of interlaced 4:2:0 chroma belong to the two fields by turns.
        """
        if not self.field_order or self.height < 4:
            return [planes[:3]]
        rows = [(slice(0, None, 2),) * 2, (slice(1, None, 2),) * 2]
        if self.height % 4 == 2:  # the last row has no chroma of its own, and shares its field's last
            rows = [(slice(-1, None), slice(-2, -1)), rows[0], (slice(1, -1, 2), slice(1, None, 2))]
        luma, *chroma = planes[:3]
        return [[luma[own], *(plane[half if self.chroma == "420" else own] for plane in chroma)] for own, half in rows]

    def repeat_edges(self, padded: av.VideoFrame) -> None:
        """Fill the margin of a larger frame, for the players that show it."""
        for plane, inner in zip(padded.planes, self.planes(padded), strict=True):
            samples, (rows, columns) = _samples(plane, self.dtype), inner.shape
            samples[:rows, columns:] = inner[:, -1:]
            samples[rows:] = samples[rows - 1]

    def new_frame(self) -> av.VideoFrame:
        frame = av.VideoFrame(self.width, self.height, self.pixel_format)
        frame.colorspace, frame.color_range = self.matrix, self.color_range
        frame.color_primaries, frame.color_trc = self.primaries, self.transfer
        return frame


def _samples(plane: Any, dtype: DTypeLike = np.uint8) -> np.ndarray:
    return np.frombuffer(plane, dtype).reshape(plane.height, -1)[:, : plane.width]


def tags_of(frame: av.VideoFrame) -> tuple[object, ...]:
    return frame.colorspace, frame.color_range, frame.color_primaries, frame.color_trc


def described(frame: av.VideoFrame) -> VideoFormat:
    """A frame's size, sampling and colours."""
    layout = frame.format
    is_rgb = layout.is_rgb or layout.has_palette
    bits = next((depth for depth in DEPTHS if depth >= layout.components[0].bits), 16)
    chroma: Chroma = "420" if layout.chroma_height(4) < 4 else "422" if layout.chroma_width(4) < 4 else "444"
    is_grey = len(layout.components) < 3 and not is_rgb
    # H.273 reserves 0 and 3, which some encoders write when they mean "unspecified".
    tags = (frame.colorspace, frame.color_primaries, frame.color_trc)
    matrix, primaries, transfer = (UNSPECIFIED if tag in (0, 3) else tag for tag in tags)
    if matrix == UNSPECIFIED:
        matrix = assumed_matrix(frame.width, frame.height, primaries)
    full_range = frame.color_range == FULL_RANGE if frame.color_range else is_grey or "yuvj" in layout.name
    return VideoFormat(
        frame.width,
        frame.height,
        bits,
        "420" if is_grey else chroma,
        yuv.RGB if is_rgb else matrix,
        is_rgb or full_range,
        primaries,
        transfer,
        tags=tags_of(frame),
    )


def format_of(frame: av.VideoFrame, stream: av.VideoStream, crop: tuple[int, int, int, int]) -> VideoFormat:
    """A clip's format, from its first frame: only frames carry all of it."""
    side_data = {kind.name: bytes(data) for kind, data in frame.side_data.items()}
    display = side_data.get("DISPLAYMATRIX")
    found = replace(
        described(frame),
        siting="center" if frame.format.chroma_width(4) == 4 else _siting(frame),
        has_alpha=any(part.is_alpha for part in frame.format.components) and stream.codec_context.name != "gif",
        display_matrix=tuple(np.frombuffer(display, np.int32).tolist()) if display else None,
        pixel_aspect=stream.sample_aspect_ratio or None,
        field_order=_field_order(frame) if frame.interlaced_frame else None,
        mastering_display=side_data.get("MASTERING_DISPLAY_METADATA"),
        light_level=side_data.get("CONTENT_LIGHT_LEVEL"),
    )
    cropped = replace(found, width=found.width - sum(crop[:2]), height=found.height - sum(crop[2:]), crop=crop)
    return cropped if cropped.can_crop(frame) else found


def assumed_matrix(width: int, height: int, primaries: int = UNSPECIFIED) -> int:
    """The matrix that players use for a file that names none: BT.709 from HD up, BT.601 below."""
    if primaries == hdr.BT2020:
        return yuv.BT2020
    return yuv.BT709 if width >= 1280 or height > 576 else yuv.BT601


def _siting(frame: av.VideoFrame) -> Siting:
    """Where chroma samples lie. PyAV hides that tag, but swscale obeys it: see where one dot spreads."""
    probe = frame.reformat(18, 14, "yuv420p", interpolation=Interpolation.POINT, threads=1)
    if probe is frame:
        return "left"
    dot = _samples(probe.planes[1])
    dot[:] = 64
    dot[3, 3] = 192
    spread = probe.reformat(format="yuv444p", threads=1).to_ndarray()[1]
    if spread[6, 6] == spread[6, 7]:
        return "center"
    return "left" if spread[6, 6] == spread[7, 6] else "topleft"


def _field_order(frame: av.VideoFrame) -> Literal["tff", "bff"]:
    """Streams often misstate this, and PyAV hides the frame's flag: see which field a filter gives first."""
    probe = frame.reformat(4, 4, "gray", threads=1)
    _samples(probe.planes[0])[:] = [[0], [1], [0], [1]]
    graph = av.filter.Graph()
    source = graph.add("buffer", "video_size=4x4:pix_fmt=gray:time_base=1")
    graph.link_nodes(source, graph.add("separatefields"), graph.add("buffersink")).configure()
    for _ in range(2):
        graph.vpush(probe)
    return "bff" if graph.vpull().to_ndarray()[0, 0] else "tff"
