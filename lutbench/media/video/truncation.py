"""Noticing that a video file was cut short. FFmpeg's demuxers take that for the end of the clip."""

import mmap
from pathlib import Path
from typing import BinaryIO


def is_truncated(path: Path, demuxer: str) -> bool:
    """Whether the container's own structure runs past the end of the file."""
    size = path.stat().st_size
    checks = {"mov": _boxes, "matroska": _elements, "avi": _chunks, "mpegts": _packets}
    checks |= {"flv": _tags, "gif": _trailer, "yuv4mpegpipe": _raw_frames, "mxf": _footer, "asf": _properties}
    check = checks.get(demuxer.split(",")[0])
    with path.open("rb") as file:
        return check is not None and check(file, size)


def _boxes(file: BinaryIO, size: int) -> bool:
    """MP4 and MOV. Some phones append data that is no box, so only the boxes that hold the clip count."""
    position, kind = 0, b""
    while position + 8 <= size:
        file.seek(position)
        length, kind = int.from_bytes(file.read(4)), file.read(4)
        if length == 1:
            length = int.from_bytes(file.read(8))
        if length < 8:
            return False
        position += length
    return kind == b"moof" or (position > size and kind in (b"mdat", b"moov"))


def _elements(file: BinaryIO, size: int) -> bool:
    """Matroska and WebM. A live recording leaves lengths open, and then its children are followed."""
    segment = b"\x18\x53\x80\x67"
    while file.tell() < size:
        name, field = _variable_integer(file), _variable_integer(file)
        if len(name) > 4 or len(field) > 8:
            return False
        all_ones = (1 << 7 * len(field)) - 1
        length = int.from_bytes(field) & all_ones
        if not field or (length != all_ones and file.seek(length, 1) > size):
            return True
        if name == segment and length != all_ones:
            break
    return False


def _variable_integer(file: BinaryIO) -> bytes:
    first = file.read(1)
    return first and first + file.read(8 - first[0].bit_length())


def _chunks(file: BinaryIO, size: int) -> bool:
    """AVI. A file that was written to a pipe has all ones for its length."""
    while file.read(4) == b"RIFF" and (length := int.from_bytes(file.read(4), "little")) != 0xFFFFFFFF:
        if file.seek(length, 1) > size:
            return True
    return False


def _packets(file: BinaryIO, size: int) -> bool:
    """A transport stream ends in whole packets, each with a sync byte; camcorders put 4 bytes before it."""
    file.seek(max(size - 3 * 204, 0))
    tail = file.read()
    layouts = ((188, 0), (192, 4), (204, 0))
    return not any(tail[sync - 3 * length :: length] == b"GGG" for length, sync in layouts)


def _tags(file: BinaryIO, size: int) -> bool:
    """FLV. Each tag begins and ends with its length."""
    file.seek(size - 4)
    length = int.from_bytes(file.read())
    file.seek(max(size - 4 - length, 0) + 1)
    return int.from_bytes(file.read(3)) + 11 != length


def _trailer(file: BinaryIO, size: int) -> bool:
    """GIF. Some editors pad the file after its closing semicolon."""
    file.seek(max(size - 256, 0))
    return not file.read().rstrip(b"\0\r\n").endswith(b"\0;")


def _raw_frames(file: BinaryIO, size: int) -> bool:
    """Y4M. After one line of header come frames of equal length, each behind the word FRAME."""
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        first = data.find(b"\nFRAME\n") + 1
        second = data.find(b"FRAME\n", first + 1)
        return second > 0 and (size - first) % (second - first) != 0


def _footer(file: BinaryIO, size: int) -> bool:
    """MXF. The header partition says where the footer begins."""
    file.seek(16)
    length = file.read(1)[0]
    file.seek((length & 0x7F if length & 0x80 else 0) + 24, 1)
    return int.from_bytes(file.read(8)) >= size


def _properties(file: BinaryIO, size: int) -> bool:
    """WMV. The file properties object holds the file's size."""
    _, found, rest = file.read(1 << 16).partition(bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365"))
    return bool(found) and int.from_bytes(rest[24:32], "little") > size
