"""JPEG 2000. Pillow reads it at 8 bits, and imagecodecs at other depths."""

import re
import struct
from collections.abc import Iterator
from dataclasses import replace
from typing import IO, Any

from texbridge.io.formats import boxes, pillow, tags
from texbridge.io.formats.plain import has_more_frames as has_more_frames
from texbridge.io.metadata import Metadata
from texbridge.io.picture import Picture, check_size, codecs, contents, to_full_range, unsupported

# From the SIZ segment that opens a codestream: the picture's right, bottom, left and top edges,
# and the number of components. Three bytes follow for each, of which the first is its depth.
_SIZ = struct.Struct(">8x4I16xH")
_SIGNED = 0x80
_COMMENT, _START_OF_TILE = 0xFF64, 0xFF90
_SIGNATURE = re.compile(rb"Created by OpenJPEG|Kakadu-v|Kdu-Layer-Info|Creator: JasPer|Lavc")
_ICC_METHODS = (2, 3)
_XMP_UUID = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")


def decode(file: IO[bytes]) -> Picture:
    return _decode_deep(contents(file)) or pillow.from_image(pillow.open_image(file))


def decode_indices(file: IO[bytes]) -> Picture | None:
    return pillow.decode_indices(file) if _has_palette(contents(file)) else None


def decode_unloaded(image: Any) -> Picture | None:
    data = contents(image.fp)
    if not isinstance(image.reduce, int):
        return _decode_deep(data)
    if _is_deep(data):  # The user asked Pillow for a smaller picture, which only it can give.
        pillow.refuse_if_cut(image, "a JPEG 2000 picture of another depth than 8 bits")
    return None


def _has_palette(data: bytes) -> bool:
    return not data.startswith(b"\xff") and bool(boxes.find(data, b"pclr"))


def _depths(data: bytes) -> bytes:
    """Return each component's byte of depth and sign."""
    codestream = _codestream(data)
    bands = _SIZ.unpack_from(codestream)[-1]
    return bytes(codestream[_SIZ.size : _SIZ.size + 3 * bands : 3])


def _is_deep(data: bytes) -> bool:
    """Say whether Pillow would cut, shift or not open it: other depths, signs and many bands."""
    depths = _depths(data)
    least = 1 if _has_palette(data) else 8
    return len(depths) > 4 or not all(least <= depth + 1 <= 8 for depth in depths)


def _decode_deep(data: bytes) -> Picture | None:
    if not _is_deep(data):
        return None
    right, bottom, left, top, bands = _SIZ.unpack_from(_codestream(data))
    depth, *others = set(_depths(data))
    if others:
        raise unsupported("a JPEG 2000 picture whose channels differ in depth")
    bits, signed = (depth & ~_SIGNED) + 1, depth & _SIGNED
    check_size(right - left, bottom - top, 4 * bands)
    pixels = codecs().jpeg2k_decode(data, planar=False)
    if bits <= 16 and not signed:
        pixels = to_full_range(pixels, 2**bits - 1)
    return Picture.of_colours(pixels)


def _codestream(data: bytes) -> Any:
    return data if data.startswith(b"\xff") else boxes.find(data, b"jp2c")[0]


def _comments(codestream: Any) -> Iterator[bytes]:
    """Yield the comments in the segments that come before the first tile."""
    start = 2
    while (segment := struct.unpack_from(">2H", codestream, start))[0] != _START_OF_TILE:
        end = start + 2 + segment[1]
        if segment[0] == _COMMENT:
            yield bytes(codestream[start + 6 : end])
        start = end


def read_metadata(file: IO[bytes]) -> Metadata:
    data = contents(file)
    # Encoders sign their files, which says nothing of the picture.
    comments = [each for each in _comments(_codestream(data)) if not _SIGNATURE.match(each)]
    metadata = Metadata(comment=b"\n".join(comments))
    if data.startswith(b"\xff"):
        return metadata
    for kind, body in boxes.walk(data):
        if kind == b"colr" and body[0] in _ICC_METHODS:
            metadata = tags.with_profile(metadata, bytes(body[3:]))
        elif kind in (b"resc", b"resd"):
            down, per_down, across, per_across, *powers = struct.unpack(">4H2b", body)
            density = across / per_across * 10 ** powers[1], down / per_down * 10 ** powers[0]
            metadata = tags.with_density(metadata, density, 0.0254)
        elif kind == b"uuid" and body[:16] == _XMP_UUID:
            metadata = replace(metadata, xmp=bytes(body[16:]))
        elif kind in (b"uuid", b"xml ", b"asoc"):
            metadata = tags.with_unkept(metadata, f"a JPEG 2000 {kind.decode().strip()} box")
    return metadata
