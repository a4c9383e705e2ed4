"""FFmpeg's log, which is the only place where it reports some damage, and a crop that is stored in the container."""

import logging
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import av
from av.container import InputContainer

Message = tuple[int, str, str]  # level, the name of the demuxer or decoder, text

_lock = threading.RLock()  # the level belongs to the whole process
logging.getLogger("libav").addHandler(logging.NullHandler())  # for what other threads say meanwhile


@contextmanager
def listening(level: int) -> Iterator[list[Message]]:
    """The messages of this thread's calls, down to `level`."""
    with _lock, av.logging.Capture() as messages:
        before = av.logging.get_level(), av.logging.get_skip_repeated()
        av.logging.set_level(level)
        av.logging.set_skip_repeated(False)
        try:
            yield messages
        finally:
            av.logging.set_level(before[0])
            av.logging.set_skip_repeated(before[1])


def stored_crop(container: InputContainer, index: int) -> tuple[int, int, int, int]:
    """The pixels that players hide at the left, right, top and bottom of a stream. PyAV gives no other access."""
    with listening(av.logging.INFO):
        summary = container.dumps_format()  # type: ignore[attr-defined]
    streams = dict(re.findall(r"^  Stream #0:(\d+)(.*(?:\n    .*)*)", summary, re.MULTILINE))
    found = re.search(r"^ +Frame [Cc]ropping: (\d+)/(\d+)/(\d+)/(\d+)$", streams.get(str(index), ""), re.MULTILINE)
    left, right, top, bottom = map(int, found.groups()) if found else (0, 0, 0, 0)
    return left, right, top, bottom
