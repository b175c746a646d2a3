"""JPEG XL, through imagecodecs."""

from dataclasses import replace
from typing import IO, Any

import numpy as np
from PIL import Image

from texbridge.io.formats import boxes, pillow, tags
from texbridge.io.formats.jpegxl_header import ALPHA, Header, read_header
from texbridge.io.metadata import LINEAR_SRGB, SRGB, Metadata
from texbridge.io.picture import (
    Picture,
    check_size,
    codecs,
    contents,
    to_full_range,
    unsupported,
)

_DJXL = "Convert it to PNG with `djxl`"
_MOST_BOX_BYTES = 2**26  # Of a metadata box, once it is unpacked.


def _header(data: bytes) -> Header:
    if data.startswith(b"\xff"):
        return read_header(data)
    # A codestream may come in numbered parts.
    parts = boxes.find(data, b"jxlc") or [part[4:] for part in boxes.find(data, b"jxlp")]
    return read_header(b"".join(parts))


def decode(file: IO[bytes]) -> Picture:
    data = contents(file)
    header = _header(data)
    extras = header.extra_channels
    check_size(*header.size, 4 * (3 + len(extras)))
    are_bands = header.grey and bool(extras) and ALPHA not in extras
    if extras not in ([], [ALPHA]) and not are_bands:  # imagecodecs would drop them.
        raise unsupported("a JPEG XL picture with channels besides colour and alpha", _DJXL)
    if header.xyb and header.has_profile:  # imagecodecs would give linear light, far too dark.
        raise unsupported("a lossy JPEG XL picture with an ICC profile", _DJXL)
    pixels = codecs().jpegxl_decode(data, 0, keeporientation=True)
    if pixels.dtype.kind == "u":
        pixels = to_full_range(pixels, 2**header.bits - 1)
    if are_bands:
        return Picture(np.moveaxis(pixels, 0, 2), orientation=header.orientation, has_colour=False)
    alpha = "premultiplied" if header.premultiplied else "straight"
    return Picture.of_colours(pixels, alpha, header.orientation)


def decode_unloaded(image: Any) -> None:
    if (bits := _header(contents(image.fp)).bits) > 8:
        pillow.refuse_if_cut(image, f"a {bits}-bit JPEG XL picture")


def has_more_frames(file: IO[bytes]) -> bool:
    return _header(contents(file)).animated


def read_metadata(file: IO[bytes]) -> Metadata:
    data, exif = contents(file), Image.Exif()
    header, found = _header(data), {}
    for kind, body in () if data.startswith(b"\xff") else boxes.walk(data):
        if kind == b"brob":  # Another box, compressed.
            found[bytes(body[:4])] = codecs().brotli_decode(body[4:], out=_MOST_BOX_BYTES)
        else:
            found[kind] = body
    if body := found.get(b"Exif", b""):
        exif.load(bytes(body[4 + int.from_bytes(body[:4]) :]))
    metadata = tags.from_exif(exif, exif.get_ifd, exif.endian)
    if header.cicp is None:
        metadata = tags.with_unkept(metadata, "a JPEG XL colour space that has no CICP code")
    if b"jhgm" in found:
        metadata = tags.with_unkept(metadata, "an HDR gain map")
    return replace(metadata, cicp=header.cicp, xmp=bytes(found.get(b"xml ", b"")))


def encode(picture: Picture, metadata: Metadata) -> bytes:
    pixels = picture.pixels
    data = codecs().jpegxl_encode(
        pixels[..., 0] if pixels.shape[2] == 1 else pixels,
        lossless=True,
        effort=3,
        photometric="gray" if pixels.shape[2] == 1 else "rgb",
        planar=False,
        usecontainer=True,
    )
    found = list(boxes.walk(data))
    leading = [boxes.pack(kind, body) for kind, body in found if kind not in (b"jxlc", b"jxlp")]
    parts = [body[4 * (kind == b"jxlp") :] for kind, body in found if kind in (b"jxlc", b"jxlp")]
    codestream = b"".join(parts)
    if pixels.dtype == np.uint16:
        codestream = _tagged_as_srgb(codestream)
    if exif := tags.exif_bytes(metadata, with_extras=True):
        leading.append(boxes.pack(b"Exif", bytes(4) + exif))
    if metadata.xmp:
        leading.append(boxes.pack(b"xml ", metadata.xmp))
    return b"".join([*leading, boxes.pack(b"jxlc", codestream)])


def _tagged_as_srgb(codestream: bytes) -> bytes:
    """Correct imagecodecs, which calls all 16-bit pictures linear, so that they would look pale.

    Both codes take four bits, and a lossless picture's samples do not depend on them.
    """
    header = read_header(codestream)
    if header.cicp != LINEAR_SRGB:
        return codestream
    length = header.transfer_end // 8 + 1
    head = int.from_bytes(codestream[:length], "little")
    head += (SRGB[1] - LINEAR_SRGB[1]) << (header.transfer_end - 4)
    return head.to_bytes(length, "little") + codestream[length:]
