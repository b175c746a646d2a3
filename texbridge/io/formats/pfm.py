"""Portable float maps: a line or three of text, and then rows of float32 from the bottom up."""

import re
from typing import IO

import numpy as np

from texbridge.io.formats.plain import decode_unloaded as decode_unloaded
from texbridge.io.formats.plain import has_more_frames as has_more_frames
from texbridge.io.formats.plain import read_metadata as read_metadata
from texbridge.io.metadata import Metadata
from texbridge.io.picture import Picture, check_size, contents

_CHANNELS = {b"Pf": 1, b"PF": 3, b"PF4": 4}
# Each repeat is possessive, so that a header which fails is read only once.
_GAP = rb"(?:\s|#[^\r\n]*+)++"
_HEADER = re.compile(rb"(\S++)%b(\d++)%b(\d++)%b(\S++)(?:[ \t]*+\r?\n|\s)" % (_GAP, _GAP, _GAP))


def decode(file: IO[bytes]) -> Picture:
    data = contents(file)
    if not (header := _HEADER.match(data)):
        raise ValueError("expected a width, a height and a scale")
    channels, width, height = _CHANNELS[header[1]], int(header[2]), int(header[3])
    check_size(width, height)
    count, start, scale = width * height * channels, header.end(), float(header[4])
    if not abs(scale) > 0:
        raise ValueError(f"the scale is {scale}, which gives no byte order")
    if len(data) > start + 4 * count and data[start : start + 1].isspace():
        raise ValueError("it has spare bytes, which may lie before its values or after them")
    # Only the scale's sign counts. Its size names a unit, and most readers leave the values be.
    values = np.frombuffer(data, "<f4" if scale < 0 else ">f4", count, start)
    return Picture.of_colours(values.reshape(height, width, channels)[::-1].astype(np.float32))


def encode(picture: Picture, metadata: Metadata) -> bytes:
    height, width, channels = picture.pixels.shape
    header = b"%s\n%d %d\n-1.0\n" % (b"Pf" if channels == 1 else b"PF", width, height)
    return header + picture.pixels[::-1].astype("<f4", copy=False).tobytes()
