"""PBM, PGM and PPM. Pillow would cut colour to 8 bits, and knows no streams of frames."""

import re
from typing import IO, Any

import numpy as np

from texbridge.io.formats import pillow
from texbridge.io.metadata import Metadata
from texbridge.io.picture import Picture, contents, to_full_range


def decode(file: IO[bytes]) -> Picture:
    image = pillow.open_image(file)
    return decode_unloaded(image) or pillow.from_image(image)


def decode_unloaded(image: Any) -> Picture | None:
    top, tile = _top_level(image), image.tile[0]
    if top <= 255 or image.mode != "RGB":
        return None
    body, count = contents(image.fp)[tile.offset :], image.width * image.height * 3
    if tile.codec_name == "ppm_plain":
        values = np.array(re.sub(rb"#.*", b"", body).split()[:count], np.uint16)
    else:
        values = np.frombuffer(body, ">u2", count)
    return Picture.of_colours(to_full_range(values.reshape(image.height, image.width, 3), top))


def _top_level(image: Any) -> int:
    if image.mode == "1":
        return 1
    header = re.sub(rb"#[^\r\n]*", b"", _header(image))
    return int(header.split()[3])


def _header(image: Any) -> bytes:
    return contents(image.fp, image.tile[0].offset)


def has_more_frames(file: IO[bytes]) -> bool:
    """Say whether another picture follows the first, as in a stream of video frames."""
    image = pillow.open_image(file)
    tile = image.tile[0]
    if tile.codec_name == "ppm_plain":
        return b"P" in re.sub(rb"#.*", b"", contents(file)[tile.offset :])
    bits = 1 if image.mode == "1" else 16 if _top_level(image) > 255 else 8
    size = -(-image.width * len(image.getbands()) * bits // 8) * image.height
    file.seek(tile.offset + size)
    return bool(re.match(rb"\s*P[1-6]\s", file.read(16)))


def read_metadata(file: IO[bytes]) -> Metadata:
    comments = re.findall(rb"# ?([^\r\n]*)", _header(pillow.open_image(file)))
    return Metadata(comment=b"\n".join(comments))
