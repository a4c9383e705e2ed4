"""Pixel aspect in Matroska and WebM, for codecs that do not store it themselves.

PyAV cannot set the field from which FFmpeg's muxer takes the display size. The muxer also writes a display size
for side-by-side stereo, so we claim that, and then write the true size over the claim.
"""

import math
import re
from fractions import Fraction
from pathlib import Path

from av.container import OutputContainer
from av.stream import Stream

_DISPLAY_WIDTH, _DISPLAY_HEIGHT = b"\x54\xb0", b"\x54\xba"
_STEREO_CLAIM = re.compile(b"\x53\xb8\x81\x01\x54\xb0(?:\x81.|\x82..)\x54\xba(?:\x81.|\x82..)", re.DOTALL)


def reserve_display_size(output: OutputContainer, stream: Stream) -> None:
    stream.metadata["stereo_mode"] = "left_right"
    output.container_options["write_crc32"] = "0"  # a checksum of the header would go stale


def write_display_size(path: Path, width: int, height: int, pixel_aspect: Fraction) -> None:
    shape = (pixel_aspect * width / height).limit_denominator(height * 8)
    scale = math.ceil(height / shape.denominator)
    with path.open("r+b") as file:
        claim = _STEREO_CLAIM.search(file.read(1 << 20))
        assert claim, "the muxer reserved no display size"
        digits = len(claim[0]) - 9  # what three bytes of height and two element headers leave
        file.seek(claim.start())
        file.write(_DISPLAY_WIDTH + bytes([0x80 | digits]) + (shape.numerator * scale).to_bytes(digits))
        file.write(_DISPLAY_HEIGHT + b"\x83" + (shape.denominator * scale).to_bytes(3))
