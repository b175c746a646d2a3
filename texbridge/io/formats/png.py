"""PNG. Pillow reads the header, and libpng the pixels: Pillow would cut colour to 8 bits."""

import io
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import IO, Any

import numpy as np
from PIL import PngImagePlugin

from texbridge.io.formats import pillow, tags
from texbridge.io.formats.pillow import has_more_frames as has_more_frames
from texbridge.io.metadata import Metadata, Native
from texbridge.io.picture import Picture, codecs, contents, unsupported

_SIGNATURE_BYTES = 8
_HEADER_BYTES = 33  # The signature and IHDR, which must come first.
_BIT_DEPTH_AT = 24
_XMP_KEY = b"XML:com.adobe.xmp"
_TEXT_CHUNKS = (b"tEXt", b"zTXt", b"iTXt")
# These say how the old pixels were stored, or are written anew from `Metadata`.
_NOT_COPIED = (
    b"IHDR", b"PLTE", b"IDAT", b"tRNS", b"sBIT", b"bKGD", b"hIST", b"sPLT", b"iDOT", b"tIME",
    b"acTL", b"fcTL", b"fdAT", b"iCCP", b"eXIf", b"pHYs",
)  # fmt: skip
_SRGB_NUMBERS = {
    b"gAMA": [45455],
    b"cHRM": [31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000],
}
_FULL_RANGE_RGB = b"\0\1"  # The end of a cICP chunk.


def decode(file: IO[bytes]) -> Picture:
    image, data = _open(file)
    return Picture.of_colours(codecs().png_decode(data), orientation=tags.orientation(image))


def decode_indices(file: IO[bytes]) -> Picture | None:
    return pillow.upright_indices(_open(file)[0])


def size(file: IO[bytes]) -> tuple[int, int]:
    return pillow.upright_size(_open(file)[0])


def decode_unloaded(image: Any) -> Picture | None:
    bits = contents(image.fp, _HEADER_BYTES)[_BIT_DEPTH_AT]
    if bits == 16 and image.tell() and not image.mode.startswith("I"):
        raise unsupported(
            "a later frame of a 16-bit animation", "To take it at 8 bits, call image.load() first"
        )
    # Pillow also misses the transparency key of 2-bit and 4-bit grey.
    misses_key = bits < 8 and image.mode == "L" and "transparency" in image.info
    if image.tell() == 0 and (bits == 16 or misses_key):
        return Picture.of_colours(codecs().png_decode(contents(image.fp)))
    return None


def _open(file: IO[bytes]) -> tuple[Any, bytes]:
    """Open the file, with the EXIF data that Pillow meets only by decoding all before it."""
    image, data = pillow.open_image(file), contents(file)
    for kind, body in _chunks(data):
        if kind == b"eXIf":
            image.info["exif"] = body
    return image, data


def _chunks(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Yield the type and the body of each chunk but those of pixels."""
    file = io.BytesIO(data)
    file.seek(_SIGNATURE_BYTES)
    stream = PngImagePlugin.ChunkStream(file)
    with suppress(Exception):  # Whether a file that ends badly is whole is for libpng to say.
        while (chunk := stream.read())[0] != b"IEND":
            kind, start, length = chunk
            if kind not in (b"IDAT", b"fdAT"):
                yield kind, file.read(length)
            file.seek(start + length + 4)


def read_metadata(file: IO[bytes]) -> Metadata:
    image, data = _open(file)
    chunks = [chunk for chunk in _chunks(data) if chunk[0] not in _NOT_COPIED]
    texts = _texts(chunks)
    image.info |= {"comment": b"", "xmp": texts.pop(_XMP_KEY, b"")}
    if raw_exif := texts.pop(b"Raw profile type exif", b""):  # ImageMagick's form of eXIf.
        image.info["Raw profile type exif"] = raw_exif.decode()
    chunks = [(k, b) for k, b in chunks if k not in _TEXT_CHUNKS or b.split(b"\0")[0] in texts]
    metadata = pillow.metadata_of(image)
    density = image.info.get("dpi") or image.info.get("aspect") or (0, 0)
    metadata = tags.with_density(metadata, density, 1 if "dpi" in image.info else None)
    others = {kind: body for kind, body in chunks if kind not in _TEXT_CHUNKS}
    cicp = others.get(b"cICP", b"")
    return replace(
        metadata,
        cicp=(cicp[0], cicp[1]) if cicp else None,
        comment=b"\n".join(key + b": " + text for key, text in texts.items()),
        native=Native("PNG", chunks, _only_in_png(others, bool(metadata.profile))),
    )


def _texts(chunks: list[tuple[bytes, bytes]]) -> dict[bytes, bytes]:
    """Return the text chunks' values in UTF-8, by their keywords."""
    stream = PngImagePlugin.PngStream(io.BytesIO())
    for kind, body in chunks:
        if kind in _TEXT_CHUNKS:
            stream.fp = io.BytesIO(body)
            stream.call(kind, 0, len(body))
    return {key.encode("latin-1"): text.encode() for key, text in stream.im_text.items()}


def _only_in_png(chunks: dict[bytes, bytes], has_profile: bool) -> str:
    """Name what another format would lose of these chunks."""
    overruled = has_profile or b"cICP" in chunks or b"sRGB" in chunks
    if not overruled and any(
        not np.allclose(np.frombuffer(chunks[kind], ">u4"), numbers, 0.01)
        for kind, numbers in _SRGB_NUMBERS.items()
        if kind in chunks
    ):
        return "a gamma or a colour space that is not sRGB's"
    if chunks.get(b"cICP", _FULL_RANGE_RGB)[-2:] != _FULL_RANGE_RGB:
        return "narrow-range colours"
    rest = sorted(kind.decode() for kind in chunks.keys() - {b"cICP", b"sRGB", *_SRGB_NUMBERS})
    return f"the PNG chunks {', '.join(rest)}" if rest else ""


def encode(picture: Picture, metadata: Metadata) -> bytes:
    # Pillow writes no 16-bit colour, and imagecodecs writes no metadata.
    data, added = codecs().png_encode(picture.pixels, level=3), io.BytesIO()
    for kind, body in _metadata_chunks(metadata):
        PngImagePlugin.putchunk(added, kind, body)
    return b"".join([data[:_HEADER_BYTES], added.getvalue(), data[_HEADER_BYTES:]])


def _metadata_chunks(metadata: Metadata) -> Iterator[tuple[bytes, bytes]]:
    native = list(metadata.native_items("PNG"))
    kinds = {kind for kind, _ in native}
    yield from native
    if metadata.cicp and b"cICP" not in kinds:
        yield b"cICP", bytes(metadata.cicp) + _FULL_RANGE_RGB
    if metadata.profile:
        yield b"iCCP", b"ICC Profile\0\0" + zlib.compress(metadata.profile)
    if metadata.dpi:
        per_metre = (round(each / 0.0254).to_bytes(4) for each in metadata.dpi)
        yield b"pHYs", b"".join(per_metre) + b"\1"
    if exif := tags.exif_bytes(metadata):
        yield b"eXIf", exif
    if metadata.xmp:
        yield b"iTXt", _XMP_KEY + bytes(5) + metadata.xmp
    if metadata.comment and kinds.isdisjoint(_TEXT_CHUNKS):
        try:
            yield b"iTXt", b"Comment" + bytes(5) + metadata.comment.decode().encode()
        except UnicodeDecodeError:
            yield b"tEXt", b"Comment\0" + metadata.comment  # This chunk is in Latin-1.
