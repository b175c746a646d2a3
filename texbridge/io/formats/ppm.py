"""Colour PPM, which Pillow would cut to 8 bits."""

import re
from typing import IO, Any

import numpy as np

from texbridge.io.formats import pillow
from texbridge.io.formats.plain import read_metadata as read_metadata
from texbridge.io.picture import Picture, contents, to_full_range


def decode(file: IO[bytes]) -> Picture:
    image = pillow.open_image(file)
    return decode_unloaded(image) or pillow.from_image(image)


def decode_unloaded(image: Any) -> Picture | None:
    top, tile = _top_level(image), image.tile[0]
    if top <= 255:
        return None
    body, count = contents(image.fp)[tile.offset :], image.width * image.height * 3
    if tile.codec_name == "ppm_plain":
        values = np.array(re.sub(rb"#.*", b"", body).split()[:count], np.uint16)
    else:
        values = np.frombuffer(body, ">u2", count)
    return Picture.of_colours(to_full_range(values.reshape(image.height, image.width, 3), top))


def _top_level(image: Any) -> int:
    tile = image.tile[0]
    return 255 if tile.codec_name == "raw" else int(tile.args[1])


def has_more_frames(file: IO[bytes]) -> bool:
    """Say whether another picture follows the first, as in a stream of video frames."""
    image = pillow.open_image(file)
    size = image.width * image.height * (6 if _top_level(image) > 255 else 3)
    file.seek(image.tile[0].offset + size)
    return file.read(16).lstrip().startswith(b"P6")
