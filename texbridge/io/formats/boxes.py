"""The boxes of ISO base media files, which wrap AVIF, JPEG 2000 and JPEG XL.

The decoders of these formats do not tell us the bit depth or the colour space, so we look them up.
"""

import struct
from collections.abc import Iterator

# The boxes that hold others, and how many bytes of their own come first.
_CONTAINERS = {
    b"meta": 4, b"iprp": 0, b"ipco": 0, b"moov": 0, b"trak": 0, b"mdia": 0, b"minf": 0,
    b"stbl": 0, b"stsd": 8, b"av01": 78, b"jp2h": 0, b"res ": 0,
}  # fmt: skip


def walk(data: bytes | memoryview) -> Iterator[tuple[bytes, memoryview]]:
    """Yield the type and the body of each innermost box, in the file's order."""
    rest = memoryview(data)
    while len(rest) >= 8:
        (size, kind), start = struct.unpack_from(">I4s", rest), 8
        if size == 1:
            size, start = int.from_bytes(rest[8:16]), 16
        size = max(size or len(rest), start)  # A size of 0 means "to the end".
        if kind in _CONTAINERS:
            yield from walk(rest[start + _CONTAINERS[kind] : size])
        else:
            yield kind, rest[start:size]
        rest = rest[size:]


def find(data: bytes, kind: bytes) -> list[memoryview]:
    return [body for found, body in walk(data) if found == kind]


def pack(kind: bytes, body: bytes | memoryview) -> bytes:
    return struct.pack(">I4s", len(body) + 8, kind) + body
