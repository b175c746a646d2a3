"""PBM, PGM and PPM. Pillow would cut colour to 8 bits, and knows no streams of frames."""

import math
import re
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from texbridge.errors import BadValueError
from texbridge.io.formats import pillow
from texbridge.io.metadata import Metadata
from texbridge.io.picture import Picture, contents, to_full_range

_COMMENT = re.compile(rb"#[^\r\n]*")


def decode(file: IO[bytes]) -> Picture:
    image = pillow.open_image(file)
    return decode_unloaded(image) or pillow.from_image(image)


def decode_unloaded(image: Any) -> Picture | None:
    top, tile = _top_level(image), image.tile[0]
    is_text = tile.codec_name == "ppm_plain"
    if image.mode == "1" or (top <= 255 and not is_text):
        return None
    shape = image.height, image.width, len(image.getbands())
    body, count = contents(image.fp)[tile.offset :], math.prod(shape)
    values = _from_text(body, count, top) if is_text else np.frombuffer(body, ">u2", count)
    return Picture.of_colours(to_full_range(values.reshape(shape), top))


def _from_text(body: bytes, count: int, top: int) -> NDArray[Any]:
    text = _COMMENT.sub(b" ", body)
    words = text.split(None, count)
    values = np.array(words[:count], np.uint16)
    if len(values) < count or values.max() > top:
        raise ValueError(f"expected {count:,} numbers of up to {top}")
    # White space must follow each number. Without it, the last is whole only if no digit fits.
    if len(words) == count and text[-1:].isdigit() and 10 * int(values[-1]) <= top:
        has_leading_zeros = re.search(rb"\b0\d", text)
        if words[-1] != b"0" or has_leading_zeros:
            raise BadValueError(
                f"it ends in {words[-1].decode()} with no line break, so it may be cut short. "
                "Copy it again, or add a line break if it is whole."
            )
    return values


def _top_level(image: Any) -> int:
    if image.mode == "1":
        return 1
    return int(_COMMENT.sub(b"", _header(image)).split()[3])


def _header(image: Any) -> bytes:
    return contents(image.fp, image.tile[0].offset)


def has_more_frames(file: IO[bytes]) -> bool:
    """Say whether another picture follows the first, as in a stream of video frames."""
    image = pillow.open_image(file)
    tile = image.tile[0]
    if tile.codec_name == "ppm_plain":
        return b"P" in _COMMENT.sub(b"", contents(file)[tile.offset :])
    bits = 1 if image.mode == "1" else 16 if _top_level(image) > 255 else 8
    size = -(-image.width * len(image.getbands()) * bits // 8) * image.height
    file.seek(tile.offset + size)
    return bool(re.match(rb"\s*P[1-6]\s", file.read(16)))


def read_metadata(file: IO[bytes]) -> Metadata:
    comments = re.findall(rb"# ?([^\r\n]*)", _header(pillow.open_image(file)))
    return Metadata(comment=b"\n".join(comments))
