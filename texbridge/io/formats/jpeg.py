"""JPEG, with the further pictures that cameras and phones put after the first."""

import re
from dataclasses import replace
from typing import IO, Any

from texbridge.io.formats import pillow, tags
from texbridge.io.formats.plain import decode_unloaded as decode_unloaded
from texbridge.io.metadata import Metadata, Native
from texbridge.io.picture import Picture, codecs, contents

_END_OF_IMAGE = b"\xff\xd9"
_MP_ENTRIES = 0xB002
_GAIN_MAP = re.compile(rb"hdrgm:|HDRGainMap|hdrgainmap|urn:iso:std:iso:ts:21496")
_MOTION_PHOTO = re.compile(rb"""(?:MotionPhoto|MicroVideo)(?:=["']|>)1""")
# These segments say how the old pixels were stored, or are written anew from `Metadata`.
_NOT_COPIED = (
    b"JFIF\0", b"JFXX\0", b"Exif\0", b"ICC_PROFILE\0", b"Adobe", b"MPF\0", b"AVI1", b"Ducky",
    b"http://ns.adobe.com/xap/1.0/\0",
)  # fmt: skip


def decode(file: IO[bytes]) -> Picture:
    image, data = pillow.open_image(file), contents(file)
    # imagecodecs decodes straight into the array, but would fill in a cut file with grey.
    if image.mode in ("L", "RGB") and data.endswith(_END_OF_IMAGE):
        return Picture.of_colours(codecs().jpeg8_decode(data), orientation=tags.orientation(image))
    return pillow.decode_opened(image)


def size(file: IO[bytes]) -> tuple[int, int]:
    return pillow.upright_size(pillow.open_image(file))


def has_more_frames(file: IO[bytes]) -> bool:
    # A gain map is no frame but metadata, which the user may choose to strip.
    return _count_further_pictures(pillow.open_image(file)) > bool(_GAIN_MAP.search(contents(file)))


def _count_further_pictures(image: Any) -> int:
    """Count the pictures after the first, other than previews of it."""
    entries = getattr(image, "mpinfo", {}).get(_MP_ENTRIES, [])[1:]
    return sum("Thumbnail" not in entry["Attribute"]["MPType"] for entry in entries)


def read_metadata(file: IO[bytes]) -> Metadata:
    image = pillow.open_image(file)
    metadata = pillow.metadata_of(image)
    if not metadata.dpi:  # Editors update the resolution in the EXIF data, if there is any.
        unit = {1: 1.0, 2: 2.54}.get(image.info.get("jfif_unit"))
        metadata = tags.with_density(metadata, image.info.get("jfif_density", (0, 0)), unit)
    if "mp" in image.info and _GAIN_MAP.search(contents(file)):
        metadata = tags.with_unkept(metadata, "an HDR gain map")
    if _MOTION_PHOTO.search(metadata.xmp):
        metadata = tags.with_unkept(metadata, "a motion photo's video")
    segments = [
        (name, body)
        for name, body in image.applist
        if name != "COM" and not body.startswith(_NOT_COPIED)
    ]
    names = sorted({"IPTC" if name == "APP13" else name for name, _ in segments})
    return replace(
        metadata,
        comment=b"\n".join(body for name, body in image.applist if name == "COM"),
        native=Native("JPEG", segments, f"{' and '.join(names)} data" if names else ""),
    )


def encode(picture: Picture, metadata: Metadata) -> bytes:
    segments = b"".join(
        bytes([0xFF, 0xE0 + int(name.removeprefix("APP"))]) + (len(body) + 2).to_bytes(2) + body
        for name, body in metadata.native_items("JPEG")
    )
    exif = tags.exif_bytes(metadata)
    return pillow.save(
        picture,
        "JPEG",
        quality=95,
        subsampling=0,
        icc_profile=metadata.profile,
        exif=exif and tags.EXIF_PREFIX + exif,
        xmp=metadata.xmp,
        comment=metadata.comment,
        dpi=metadata.dpi or (0, 0),
        extra=segments,
    )
