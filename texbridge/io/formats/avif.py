"""AVIF. Pillow reads it at 8 bits, and imagecodecs at 10 and 12."""

import io
import struct
from dataclasses import replace
from typing import IO, Any

from texbridge.io.formats import boxes, pillow, tags
from texbridge.io.formats.pillow import has_more_frames as has_more_frames
from texbridge.io.metadata import SRGB, Metadata, Native
from texbridge.io.picture import Picture, check_size, codecs, contents, to_full_range

_HIGH_BIT_DEPTH, _TWELVE_BITS = 0x40, 0x20  # Flags in the third byte of an av1C box.
_UNSPECIFIED = 2


def decode(file: IO[bytes]) -> Picture:
    image = pillow.open_image(file)
    picture = decode_unloaded(image) or pillow.from_image(image)
    return replace(picture, orientation=tags.orientation(image))


def decode_unloaded(image: Any) -> Picture | None:
    data = contents(image.fp)
    flags = [body[2] for body in boxes.find(data, b"av1C") if body[2] & _HIGH_BIT_DEPTH]
    if not flags:
        if image.is_animated:  # Loading drops the file, which we will look at for the next frame.
            image.load()
            image.fp = io.BytesIO(data)
        return None
    # Asked for one frame of several, imagecodecs writes past its array. So never pass `index`.
    frames = image.n_frames
    if frames > 1 and not image.tell() and b"avif" in _brands(data):
        # Under this major brand, libavif reads the still picture that a sequence also holds.
        data, frames = data[:8] + b"avif" + data[12:], 1
    elif frames > 1:
        data = data[:8] + b"avis" + data[12:]
    check_size(image.width, image.height, frames * 2 * len(image.mode))
    pixels = codecs().avif_decode(data)
    pixels = pixels[image.tell()] if frames > 1 else pixels
    if pixels.itemsize > 1:  # Otherwise the deep picture was a gain map or a thumbnail.
        pixels = to_full_range(pixels, 4095 if flags[0] & _TWELVE_BITS else 1023)
    return Picture.of_colours(pixels)


def _brands(data: bytes) -> list[bytes]:
    return [brand for (brand,) in struct.iter_unpack("4s", boxes.find(data, b"ftyp")[0])]


def read_metadata(file: IO[bytes]) -> Metadata:
    data, metadata = contents(file), pillow.metadata_of(pillow.open_image(file))
    if b"tmap" in _brands(data):
        metadata = tags.with_unkept(metadata, "an HDR gain map")
    for body in boxes.find(data, b"colr"):
        if bytes(body[:4]) == b"nclx" and not metadata.profile:
            codes = zip(struct.unpack_from(">4xHH", body), SRGB, strict=True)
            primaries, transfer = (usual if n == _UNSPECIFIED else n for n, usual in codes)
            metadata = replace(metadata, cicp=(primaries, transfer))
            break
    # Of the formats that we write, only PNG has a place for HDR light levels.
    chunks = [
        (b"cLLI", struct.pack(">2I", *(nits * 10_000 for nits in struct.unpack(">2H", body))))
        for body in boxes.find(data, b"clli")[:1]
    ] + [
        # The box lists the primaries as green, blue, red, and the chunk as red, green, blue.
        (b"mDCV", b"".join([body[8:12], body[:8], body[12:]]))
        for body in boxes.find(data, b"mdcv")[:1]
    ]
    return replace(metadata, native=Native("PNG", chunks, "HDR light levels" if chunks else ""))
