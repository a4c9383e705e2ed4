"""Fuzz the checks of a container's structure: any bytes give a position in the file, or None.

    pip install atheris
    python tests/fuzz/containers.py -max_total_time=600 -rss_limit_mb=1024 -timeout=20

Give a finding's file as the argument to run it again. Its first byte chooses the container.
"""

import io
import sys
import tempfile
from pathlib import Path

import atheris
import av

with atheris.instrument_imports(include=["lutbench.media.video.structure"]):
    from lutbench.media.video.structure import CHECKS

FRAGMENTED = {"movflags": "frag_keyframe+empty_moov"}
SEEDS = [
    ("mov", "mpeg4", {}),
    ("mov", "mpeg4", FRAGMENTED),
    ("mpegts", "mpeg2video", {}),
    ("mpeg", "mpeg2video", {}),
    ("flv", "flv", {}),
    ("ogg", "libvpx", {}),
    ("gif", "gif", {}),
    ("asf", "wmv2", {"packet_size": "200"}),
]


def seed(container, codec, options):
    file = io.BytesIO()
    with av.open(file, "w", format=container, container_options=options) as output:
        stream = output.add_stream(codec, 25, width=16, height=16, pix_fmt="rgb8" if codec == "gif" else "yuv420p")
        for _ in range(3):
            output.mux(stream.encode(av.VideoFrame(16, 16, "rgb24")))
        output.mux(stream.encode(None))
    return bytes([list(CHECKS).index(container)]) + file.getvalue()


def check_one(file, data):
    """Through a real file, whose seeks have limits that those of BytesIO lack."""
    content = data[1:] or b"\0"  # empty files are refused before this
    file.truncate(file.seek(0))
    file.write(content)
    file.seek(0)
    position = list(CHECKS.values())[data[0] % len(CHECKS) if data else 0](file, len(content))
    assert position is None or 0 <= position <= len(content)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as corpus, tempfile.TemporaryFile() as scratch:
        for number, parts in enumerate(SEEDS):
            Path(corpus, str(number)).write_bytes(seed(*parts))
        replay = any(not argument.startswith("-") for argument in sys.argv[1:])
        atheris.Setup(sys.argv if replay else [*sys.argv, corpus], lambda data: check_one(scratch, data))
        atheris.Fuzz()
