"""Two things that PyAV cannot set on a stream, reached by way of Matroska: its display size and its crop."""

import io
import math
import re
from fractions import Fraction

import av
from av.container import OutputContainer
from av.stream import Stream

_DISPLAY_WIDTH, _DISPLAY_HEIGHT = b"\x54\xb0", b"\x54\xba"
_NUMBER = b"(?:\x81.|\x82..)"
# The stereo mode, any crop, and the display size.
_STEREO_CLAIM = re.compile(
    b"\x53\xb8\x81\x01((?:\x54[\xaa\xbb\xcc\xdd]\x81.)*)" + _DISPLAY_WIDTH + _NUMBER + _DISPLAY_HEIGHT + _NUMBER,
    re.DOTALL,
)
_CODEC_IDS = {"h264": b"V_MPEG4/ISO/AVC", "hevc": b"V_MPEGH/ISO/HEVC"}
HEADER_SIZE = 1 << 20  # at most


def reserve_display_size(output: OutputContainer, stream: Stream) -> None:
    """The muxer writes a display size for side-by-side stereo, so claim that, for `with_display_size` to replace."""
    stream.metadata["stereo_mode"] = "left_right"
    output.container_options["write_crc32"] = "0"  # a checksum of the header would go stale


def with_display_size(header: bytes, width: int, height: int, pixel_aspect: Fraction) -> bytes:
    """The start of a file, of the same length, with the true size where it was reserved."""
    shape = (pixel_aspect * width / height).limit_denominator(height * 8)
    scale = math.ceil(height / shape.denominator)

    def true_size(claim: re.Match[bytes]) -> bytes:
        digits = len(claim[0]) - len(claim[1]) - 9  # what three bytes of height and two element headers leave
        across = _DISPLAY_WIDTH + bytes([0x80 | digits]) + (shape.numerator * scale).to_bytes(digits)
        return claim[1] + across + _DISPLAY_HEIGHT + b"\x83" + (shape.denominator * scale).to_bytes(3)

    return _STEREO_CLAIM.sub(true_size, header, count=1)


def add_cropped_stream(output: OutputContainer, codec: str, width: int, height: int, padded: tuple[int, int]) -> Stream:
    """A stream of the `padded` width and height that players crop back, in MP4, MOV or Matroska.

    A stream inherits its template's crop, so the template is the header of a file that has one.
    """
    sizes = {"b0": padded[0], "ba": padded[1], "54dd": padded[0] - width, "54aa": padded[1] - height}
    video = _element("e0", *(_element(name, size.to_bytes(2)) for name, size in sizes.items()))
    number, kind = _element("d7", b"\1"), _element("83", b"\1")
    tracks = _element("1654ae6b", _element("ae", number, kind, _element("86", _CODEC_IDS[codec]), video))
    cluster = _element("1f43b675", _element("e7", b"\0"))
    header = _element("1a45dfa3", _element("4282", b"matroska")) + _element("18538067", tracks, cluster)
    with av.open(io.BytesIO(header), "r", format="matroska") as template:
        return output.add_stream_from_template(template.streams[0])


def _element(name: str, *content: bytes) -> bytes:
    """EBML: an ID, a length of two bytes, and the content."""
    return bytes.fromhex(name) + (0x4000 | sum(map(len, content))).to_bytes(2) + b"".join(content)
