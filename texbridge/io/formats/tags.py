"""EXIF data and colour profiles, which several formats carry in the same form."""

import io
import struct
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image
from PIL.ExifTags import IFD, Base

from texbridge.io.metadata import Metadata

EXIF_PREFIX = b"Exif\0\0"

# These tags of the first directory say how the old pixels were stored, or are written anew.
NOT_COPIED = frozenset({
    *range(254, 267), 273, 274, *range(277, 285), 288, 289, 292, 293, 296, 297, 317, 320,
    *range(322, 342), 347, *range(512, 533), 32995, 32996, 32997, 32998, 50674,
    Base.XMLPacket, Base.InterColorProfile, IFD.Exif, IFD.GPSInfo, IFD.Interop,
})  # fmt: skip
# Of a TIFF's own tags, these are the ones that other formats carry as EXIF data.
DESCRIPTIVE_TAGS = frozenset(Base[name] for name in (
    "DocumentName", "ImageDescription", "Make", "Model", "PageName", "Software", "DateTime",
    "Artist", "HostComputer", "Copyright", "TransferFunction", "WhitePoint",
    "PrimaryChromaticities", "Rating", "RatingPercent", "XPTitle", "XPComment", "XPAuthor",
    "XPKeywords", "XPSubject",
))  # fmt: skip
_INCH, _CENTIMETRE = 2, 3
_MOST_GREY_ERROR = 10  # In levels. A gamma of 2.2 passes for sRGB, and is up to 9 away from it.


def orientation(image: Image.Image) -> object:
    try:
        # A PNG's own getexif() would decode all the pixels first.
        return Image.Image.getexif(image).get(Base.Orientation)
    except (SyntaxError, ValueError, struct.error):
        return None  # Viewers, too, show a picture with broken EXIF data as it is stored.


def from_exif(
    tags: Mapping[int, Any],
    directory: Callable[[int], Mapping[int, Any]],
    byte_order: str | None,
    only: Collection[int] | None = None,
) -> Metadata:
    """Take the tags that outlast new pixels, which the orientation and the thumbnail do not.

    `directory` returns the EXIF, GPS or interoperability directory. `only` limits the tags that
    are taken from the first one.
    """
    wanted = set(tags) - NOT_COPIED if only is None else only
    kept = keep_accents({tag: tags[tag] for tag in wanted if tag in tags})
    for group in (IFD.Exif, IFD.GPSInfo):
        if group in tags and (values := directory(group)):
            kept[group] = keep_accents(values)
    if IFD.Interop in kept.get(IFD.Exif, {}):  # Cameras mark Adobe RGB here.
        kept[IFD.Exif][IFD.Interop] = dict(directory(IFD.Interop))
    metadata = Metadata(exif=kept, byte_order=byte_order or "<")
    density = float(tags.get(Base.XResolution, 0)), float(tags.get(Base.YResolution, 0))
    unit = {_INCH: 1.0, _CENTIMETRE: 2.54}.get(tags.get(Base.ResolutionUnit, _INCH))
    return with_density(metadata, density, unit)


def keep_accents(tags: Mapping[int, Any]) -> dict[int, Any]:
    """Return text as its bytes. Pillow reads it as Latin-1, but would write "?" for an accent."""
    return {
        tag: value.encode("latin-1") if isinstance(value, str) and not value.isascii() else value
        for tag, value in tags.items()
    }


def with_density(
    metadata: Metadata, density: tuple[float, float], units_per_inch: float | None
) -> Metadata:
    """Add a resolution in pixels per unit. With no unit, it gives only the pixels' shape."""
    x, y = density
    if not (x > 0 and y > 0):
        return metadata
    if units_per_inch:
        return replace(metadata, dpi=(x * units_per_inch, y * units_per_inch))
    return metadata if x == y else with_unkept(metadata, "pixels that are not square")


def with_unkept(metadata: Metadata, what: str) -> Metadata:
    return replace(metadata, unkept=(*metadata.unkept, what))


def with_profile(metadata: Metadata, profile: bytes | None) -> Metadata:
    """Add an ICC profile, as far as it describes the RGB picture that is written.

    A CMYK picture has been converted to sRGB by its profile, which then no longer applies.
    """
    space = (profile or b"")[16:20]
    if profile and space == b"RGB ":
        return replace(metadata, profile=profile)
    if profile and space == b"GRAY" and not _has_srgb_curve(profile):
        return with_unkept(metadata, "a grey colour profile whose curve is not sRGB's")
    return metadata


def _has_srgb_curve(profile: bytes) -> bool:
    from PIL import ImageCms

    ramp = np.arange(256, dtype=np.uint8)[None]
    try:
        shown = ImageCms.profileToProfile(
            Image.fromarray(ramp),
            ImageCms.ImageCmsProfile(io.BytesIO(profile)),
            ImageCms.createProfile("sRGB"),
            outputMode="RGB",
        )
    except (ImageCms.PyCMSError, OSError):
        return True  # Viewers take a picture with an unusable profile for sRGB.
    return bool(abs(np.asarray(shown, int)[..., 1] - ramp).max() <= _MOST_GREY_ERROR)


def exif_tags(metadata: Metadata, *, with_dpi: bool, with_comment: bool) -> dict[int, Any]:
    """Return the tags to write. A format with no place for them puts dpi and comment here too."""
    tags = dict(metadata.exif)
    if metadata.dpi and (with_dpi or tags):
        tags[Base.XResolution], tags[Base.YResolution] = metadata.dpi
        tags[Base.ResolutionUnit] = _INCH
    if metadata.comment and with_comment:
        before = tags.get(Base.ImageDescription, b"")
        before = before.encode() if isinstance(before, str) else before
        tags[Base.ImageDescription] = b"\n".join(filter(None, [before, metadata.comment]))
    return tags


def exif_bytes(metadata: Metadata, *, with_extras: bool = False) -> bytes:
    """Return `exif_tags` as a TIFF without pixels, which is how other formats carry them."""
    exif = Image.Exif()
    exif.endian = metadata.byte_order
    exif.update(exif_tags(metadata, with_dpi=with_extras, with_comment=with_extras))
    return exif.tobytes().removeprefix(EXIF_PREFIX) if exif else b""
