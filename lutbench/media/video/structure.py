"""Where a file's structure breaks, for the containers whose demuxers pass over that without a sign.

Each check takes the open file and its size, and gives the position of the first break, or None.
"""

from collections.abc import Callable
from typing import BinaryIO

_ASF_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")


def _boxes(file: BinaryIO, size: int) -> int | None:
    """MP4 and MOV. Some phones append data that is no box, so only the boxes that hold the clip count."""
    position, kind, fragmented = 0, b"", False
    while position + 8 <= size and kind != b"mfra":
        file.seek(position)
        length, kind = int.from_bytes(file.read(4)), file.read(4)
        if length == 1:
            length = int.from_bytes(file.read(8))
        if kind == b"mdat" and length == 0:  # it runs to the end
            return None
        if length < 8 or position + length > size or not kind.isascii():
            return position + 8 if fragmented or kind == b"moov" else size if kind == b"mdat" else None
        fragmented = fragmented or kind == b"moof"
        position += 8 if kind in (b"moof", b"traf") else length
    return position if fragmented and kind != b"mfra" and (position < size or kind in (b"trun", b"tfdt")) else None


def _first_unmarked(file: BinaryIO, start: int, end: int, stride: int) -> int | None:
    """Among packets of one length, the first that does not begin with the same byte as the one at `start`."""
    file.seek(start)
    mark = file.read(1)
    step = stride * (1 + (1 << 22) // stride)
    for position in range(start, end, step):
        file.seek(position)
        marks = file.read(min(step, end - position))[::stride]
        if rest := len(marks.lstrip(mark)):
            return position + (len(marks) - rest) * stride
    return None


def _transport_packets(file: BinaryIO, size: int) -> int | None:
    """TS. Each packet has a sync byte; camcorders put 4 bytes before it. A capture may begin inside one."""
    head = file.read(5 * 204)
    for length, before in ((188, 0), (192, 4), (204, 0)):
        for start in range(length):
            if head[start::length][:4] == b"GGGG":
                unfinished = size if (size - start + before) % length else None
                return _first_unmarked(file, start, size, length) or unfinished
    return 0


def _packs(file: BinaryIO, size: int) -> int | None:
    """MPEG program streams. Every part has a start code and a length, and Video CDs put 20 zeros between some."""
    position = max(file.read(64).find(b"\0\0\1\xba"), 0)
    while position < size:
        file.seek(position)
        head = file.read(20).ljust(20, b"\xff")
        if head == bytes(20) and file.read(3) in (b"\0\0\1", b""):
            position += 20
        elif head[:3] != b"\0\0\1" or head[3] < 0xB9:
            return position
        elif head[3] == 0xBA:
            position += 14 + head[13] % 8 if head[4] >> 6 == 1 else 12  # MPEG-2's pack header, or MPEG-1's
        else:
            position += 4 if head[3] == 0xB9 else 6 + int.from_bytes(head[4:6])
    return size if position > size else None


def _last_tag(file: BinaryIO, size: int) -> int | None:
    """FLV. Each tag begins and ends with its length."""
    file.seek(max(size - 4, 0))
    length = int.from_bytes(file.read())
    file.seek(max(size - 4 - length, 0) + 1)
    return size if int.from_bytes(file.read(3)) + 11 != length else None


def _last_page(file: BinaryIO, size: int) -> int | None:
    """Ogg. The last page is marked as such, and lists the lengths of its segments."""
    file.seek(max(size - (1 << 16), 0))
    page = file.read().rpartition(b"OggS\0")[2]
    whole = len(page) > 21 and page[0] & 4 and len(page) >= 22 + page[21] + sum(page[22 : 22 + page[21]])
    return None if whole else size


def _blocks(file: BinaryIO, size: int) -> int | None:
    """GIF. Extensions and images, each a chain of short blocks, lead to a semicolon."""

    def skip_palette(flags: bytes) -> None:
        file.seek(6 << flags[0] % 8 if flags >= b"\x80" else 0, 1)

    skip_palette(file.read(13)[10:11])
    while (kind := file.read(1)) in (b"!", b","):
        if kind == b",":
            skip_palette(file.read(9)[8:])
        file.seek(1, 1)
        while length := int.from_bytes(file.read(1)):
            file.seek(length, 1)
    return None if kind == b";" else min(file.tell(), size)


def _data_packets(file: BinaryIO, size: int) -> int | None:
    """WMV. The header gives the number and length of the packets, except in a live stream."""
    head = file.read(1 << 16)
    properties = head.partition(_ASF_PROPERTIES)[2]
    count, length = int.from_bytes(properties[40:48], "little"), int.from_bytes(properties[76:80], "little")
    start = int.from_bytes(head[16:24], "little") + 50
    if not count or not length:
        return None
    if start + count * length > size:
        return size
    return _first_unmarked(file, start, start + count * length, length)


CHECKS: dict[str, Callable[[BinaryIO, int], int | None]] = {
    "mov": _boxes,
    "mpegts": _transport_packets,
    "mpeg": _packs,
    "flv": _last_tag,
    "ogg": _last_page,
    "gif": _blocks,
    "asf": _data_packets,
}
