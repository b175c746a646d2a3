"""What a picture file says besides its pixels: its colour space, EXIF data and frames."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from texbridge.errors import BadValueError
from texbridge.files import PathLike, reading

if TYPE_CHECKING:
    from PIL import Image

EXIF_PREFIX = b"Exif\0\0"
STRIP_REMEDY = "pass strip_metadata=True"

_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
# The other tags of the first directory say how the old file stored its pixels.
_DESCRIPTIVE_TAGS = (
    "DocumentName", "ImageDescription", "Make", "Model", "Software", "DateTime", "Artist",
    "HostComputer", "Copyright", "XResolution", "YResolution", "ResolutionUnit", "WhitePoint",
    "PrimaryChromaticities", "Rating", "RatingPercent", "XPTitle", "XPComment", "XPAuthor",
    "XPKeywords", "XPSubject",
)  # fmt: skip
_PNG_COLOUR_CHUNKS = (b"cICP", b"sRGB", b"gAMA", b"cHRM")
_SRGB_CICP = b"\1\x0d\0\1"
_SRGB_NUMBERS = {
    b"gAMA": [45455],
    b"cHRM": [31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000],
}


@dataclass(frozen=True)
class Metadata:
    """What still holds for a picture that was turned upright and made RGB."""

    profile: bytes = b""
    tags: dict[int, Any] = field(default_factory=dict)
    exif: bytes = b""  # The tags, encoded.
    png_colour: dict[bytes, bytes] = field(default_factory=dict)
    needs_png: bool = False  # Only `png_colour` says that the colours are not sRGB.


def read_metadata(path: PathLike, size: tuple[int, int]) -> Metadata:
    """Return the metadata of a file whose upright picture has this (width, height)."""
    from PIL import ExifTags, Image

    with reading(path) as file:
        try:
            chunks = {}
            if (tiff := tiff_tags(file)) is not None:  # Pillow does not open every TIFF.
                profile, exif = tiff.get(ExifTags.Base.InterColorProfile), Image.Exif()
                exif.bigtiff = b"+" in file.read(4)
                exif.endian = endian(tiff)
                exif.load_from_fp(file, tiff.offset)
            else:
                image = Image.open(file)
                if image.format == "PNG":
                    chunks = png_chunks(file, (b"eXIf", *_PNG_COLOUR_CHUNKS))
                    if b"eXIf" in chunks:
                        image.info["exif"] = chunks.pop(b"eXIf")
                profile, exif = image.info.get("icc_profile"), Image.Image.getexif(image)
            # A grey or CMYK profile does not describe RGB.
            profile = profile if profile and profile[16:20] == b"RGB " else b""
            tags = _lasting_tags(exif, size)
            encoded = exif_bytes(tags, exif.endian) if tags else b""
            return Metadata(profile, tags, encoded, chunks, _needs_png(chunks, bool(profile)))
        except Exception as error:  # Pillow raises all kinds of errors on damaged tags.
            raise BadValueError(
                f"{path} has damaged metadata ({error}). Repair it, or {STRIP_REMEDY}."
            ) from error


def has_more_frames(path: PathLike) -> bool:
    """Say whether a file that `read_picture` reads holds further pictures."""
    from PIL import Image

    with reading(path) as file:
        if (tiff := tiff_tags(file)) is not None:
            return bool(tiff.next)
        image = Image.open(file)
        try:
            # A camera's JPEG carries previews as further frames.
            return image.format != "MPO" and getattr(image, "is_animated", False)
        except Exception:  # A GIF looks for its second frame, and found a damaged one.
            return True


def exif_bytes(tags: dict[int, Any], byte_order: str | None) -> bytes:
    from PIL import Image

    exif = Image.Exif()
    exif.endian = byte_order
    exif.update(tags)
    return exif.tobytes()


def tiff_tags(file: IO[bytes]) -> Any:
    """Return the tags of a TIFF's first page, or None for any other file. Rewinds the file."""
    from PIL.TiffImagePlugin import ImageFileDirectory_v2

    tags, header = None, file.read(16)
    if header[:4] in _TIFF_SIGNATURES:
        tags = ImageFileDirectory_v2(header if b"+" in header[:4] else header[:8])
        file.seek(tags.next)
        tags.load(file)
    file.seek(0)
    return tags


def endian(tiff: Any) -> str:
    return "<" if tiff.prefix == b"II" else ">"


def png_chunks(file: IO[bytes], kinds: Collection[bytes]) -> dict[bytes, bytes]:
    """Return the bodies of these chunks, wherever they stand. Pillow would decode to find them."""
    found, position = {}, file.seek(8)
    while len(header := file.read(8)) == 8 and header[4:] != b"IEND":
        length = int.from_bytes(header[:4])
        if header[4:] in kinds:
            found[header[4:]] = file.read(length)
        position = file.seek(position + length + 12)
    return found


def _lasting_tags(exif: Image.Exif, size: tuple[int, int]) -> dict[int, Any]:
    """Leave out the orientation and the thumbnail, which belong to the old pixels."""
    from PIL.ExifTags import IFD, Base

    def intact(tags: dict[int, Any]) -> dict[int, Any]:
        # Pillow reads text as Latin-1, and would write "?" for all that is not ASCII.
        return {
            tag: value.encode("latin-1")
            if isinstance(value, str) and not value.isascii()
            else value
            for tag, value in tags.items()
        }

    tags = intact(
        {Base[name]: exif[Base[name]] for name in _DESCRIPTIVE_TAGS if Base[name] in exif}
    )
    for group in (IFD.Exif, IFD.GPSInfo):
        if values := exif.get_ifd(group):
            tags[group] = intact(values)
    photo = tags.get(IFD.Exif, {})
    if IFD.Interop in photo:  # Cameras mark Adobe RGB here.
        photo[IFD.Interop] = exif.get_ifd(IFD.Interop)
    if Base.ExifImageWidth in photo:
        photo[Base.ExifImageWidth], photo[Base.ExifImageHeight] = size
    return tags


def _needs_png(chunks: dict[bytes, bytes], has_profile: bool) -> bool:
    if has_profile:
        return False
    if b"cICP" in chunks:
        return chunks[b"cICP"] != _SRGB_CICP
    return b"sRGB" not in chunks and any(
        not np.allclose(np.frombuffer(chunks[kind], ">u4"), numbers, 0.01)
        for kind, numbers in _SRGB_NUMBERS.items()
        if kind in chunks
    )
