"""Radiance HDR (RGBE).

imagecodecs decodes the rows. It takes only one order of them and reports nothing of the header, so
the header is read here.
"""

import re
from typing import IO, Any

import numpy as np

from texbridge.errors import BadValueError
from texbridge.io.formats import pillow
from texbridge.io.formats.plain import has_more_frames as has_more_frames
from texbridge.io.metadata import Metadata, Native
from texbridge.io.picture import Picture, check_size, codecs, contents, unsupported

_HEADER = re.compile(rb"#\?.*\n((?:[^\r\n].*\n)*+)\r?\n([-+][XY]) +(\d+) +([-+][XY]) +(\d+)\s*?\n")
# The directions of the rows and of the pixels in a row, in the order of EXIF's orientations.
_ORDERS = [b"-Y+X", b"-Y-X", b"+Y-X", b"+Y+X", b"+X-Y", b"-X-Y", b"-X+Y", b"+X+Y"]
_NEUTRAL_LINE = re.compile(rb"FORMAT=|SOFTWARE=|#|(?:EXPOSURE|GAMMA)=\s*1(?:\.0*)?(?:e\+0+)?\s*$")
_BRIGHTEST = 2.0**127


def _header(data: bytes) -> re.Match[bytes]:
    if not (header := _HEADER.match(data)):
        raise ValueError("expected a blank line and the picture's size after the header")
    return header


def decode(file: IO[bytes]) -> Picture:
    data = contents(file)
    header = _header(data)
    if b"32-bit_rle_xyze" in header[1]:
        raise unsupported("a Radiance picture in XYZ", "Convert it to RGB with `ra_xyze -r`")
    height, width = int(header[3]), int(header[5])
    check_size(width, height)
    usual = b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y %d +X %d\n" % (height, width)
    pixels = codecs().rgbe_decode(usual + data[header.end() :])
    return Picture.of_colours(pixels, orientation=_ORDERS.index(header[2] + header[4]) + 1)


def decode_unloaded(image: Any) -> None:
    pillow.refuse_if_cut(image, "a Radiance picture")


def read_metadata(file: IO[bytes]) -> Metadata:
    lines = _header(contents(file))[1].splitlines()
    names = {
        each.split(b"=")[0] for each in lines if b"=" in each and not _NEUTRAL_LINE.match(each)
    }
    what = b", ".join(sorted(names)).decode(errors="replace")
    kept = [line for line in lines if not line.startswith(b"FORMAT=")]
    return Metadata(native=Native("Radiance HDR", kept, what and f"the header lines {what}"))


def encode(picture: Picture, metadata: Metadata) -> bytes:
    pixels = picture.pixels
    if not (pixels.min() >= 0 and pixels.max() < _BRIGHTEST):
        raise BadValueError(
            "The picture has negative, infinite or NaN values, which Radiance HDR cannot hold. "
            "Save it as .exr, .pfm or .tif."
        )
    height, width = pixels.shape[:2]
    rgb = np.ascontiguousarray(np.broadcast_to(pixels, (height, width, 3)))
    # Run-length coding makes noise longer, which imagecodecs' own buffer does not allow for.
    rows = codecs().rgbe_encode(rgb, header=False, rle=True, out=height * (5 * width + 16))
    lines = [b"#?RADIANCE", *metadata.native_items("Radiance HDR"), b"FORMAT=32-bit_rle_rgbe", b""]
    return b"\n".join([*lines, b"-Y %d +X %d" % (height, width), rows])
