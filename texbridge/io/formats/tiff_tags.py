"""TIFF's metadata. Pillow's directories carry it, since tifffile cannot write EXIF data."""

import io
from dataclasses import replace
from typing import IO, Any

from PIL import TiffTags
from PIL.ExifTags import IFD, Base
from PIL.TiffImagePlugin import ImageFileDirectory_v2

from texbridge.io.formats import tags
from texbridge.io.metadata import Metadata, Native

_NOT_NATIVE = tags.NOT_COPIED | tags.DESCRIPTIVE_TAGS
_IPTC, _GDAL_NO_DATA = 33723, 42113
_NAMES = {_IPTC: "IPTC", 34377: "Photoshop"} | dict.fromkeys(
    (33550, 33922, 34264, 34735, 34736, 34737), "GeoTIFF"
)


def _directory(file: IO[bytes], offset: int, byte_order: str, big: bool) -> Any:
    # Pillow recognises BigTIFF only by a little-endian header; `prefix` then sets the real order.
    header = b"II+\0\x08" + bytes(11) if big else b"II*\0" + bytes(4)
    directory = ImageFileDirectory_v2(header, prefix=b"II" if byte_order == "<" else b"MM")
    file.seek(offset)
    directory.load(file)
    return directory


def read(file: IO[bytes], page: Any) -> Metadata:
    """Return the metadata of one of tifffile's pages."""
    order, big = page.parent.byteorder, page.parent.is_bigtiff
    first = _directory(file, page.offset, order, big)

    def directory(tag: int) -> Any:
        parent = directory(IFD.Exif) if tag == IFD.Interop else first
        return _directory(file, parent[tag], order, big)

    # tifffile's own description holds only the old array's shape, unless the user added to it.
    if page.is_shaped and page.parent.shaped_metadata[0].keys() <= {"shape", "axes", "truncated"}:
        del first[Base.ImageDescription]
    metadata = tags.from_exif(first, directory, order, only=tags.DESCRIPTIVE_TAGS)
    metadata = tags.with_profile(metadata, page.iccprofile)
    if page.is_ome:
        metadata = tags.with_unkept(metadata, "OME-XML, which describes the old pixels")
    if _GDAL_NO_DATA in first:
        metadata = tags.with_unkept(metadata, "a no-data value, which new colours would not match")
    others = tags.keep_accents({tag: first[tag] for tag in first if tag not in _NOT_NATIVE})
    items = {tag: (first.tagtype[tag], value) for tag, value in others.items()}
    if _IPTC in items:  # It is often typed as a row of integers, of which Pillow keeps one.
        items[_IPTC] = TiffTags.UNDEFINED, page.tags[_IPTC].astuple()[3]
    if any(kind == TiffTags.IFD for kind, _ in items.values()):
        metadata = tags.with_unkept(metadata, "a private TIFF directory")
    names = sorted({_NAMES.get(tag) or page.tags[tag].name for tag in items})
    xmp = page.tags.valueof(Base.XMLPacket, b"")
    return replace(
        metadata,
        xmp=xmp.encode() if isinstance(xmp, str) else bytes(xmp),
        native=Native("TIFF", items, f"{' and '.join(names)} tags" if names else ""),
    )


def add(file: io.BytesIO, metadata: Metadata) -> bytes:
    """Return a TIFF of one page, which tifffile has just written, with this metadata."""
    added = tags.exif_tags(metadata, with_dpi=True, with_comment=True)
    added |= {Base.XMLPacket: metadata.xmp} if metadata.xmp else {}
    added |= {Base.InterColorProfile: metadata.profile} if metadata.profile else {}
    native, data = metadata.native_items("TIFF"), file.getvalue()
    if not added and not native:
        return data
    directory = _directory(file, ImageFileDirectory_v2(data[:8]).next, metadata.byte_order, False)
    for tag, (kind, value) in native.items():
        directory.tagtype[tag] = TiffTags.LONG if kind == TiffTags.LONG8 else kind
        directory[tag] = value
    directory.update(dict(directory) | added)  # Pillow saves only the tags that have been read.
    # The new directory goes in front. Pillow counts the strips' offsets from its end.
    head = io.BytesIO()
    directory.save(head)
    return head.getvalue() + data
