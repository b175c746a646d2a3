"""What a picture file says besides its pixels, in a form that any format's writer can take."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

from texbridge.io.picture import Picture

STRIP_REMEDY = "pass strip_metadata=True"

# Colour primaries and a transfer function, by their numbers in ITU-T H.273 ("CICP").
SRGB, LINEAR_SRGB = (1, 13), (1, 8)

_XMP_ORIENTATION = re.compile(rb"""(tiff:Orientation(?:\s*=\s*["']|>))\s*\d""")


class Native(NamedTuple):
    """Metadata that only its own format holds. `what` names it, if losing it would matter."""

    format: str
    items: Any
    what: str


@dataclass(frozen=True)
class Metadata:
    """The metadata of a picture that is written again, upright and in colour."""

    profile: bytes = b""
    cicp: tuple[int, int] | None = None
    exif: dict[int, Any] = field(default_factory=dict)
    byte_order: Any = "<"  # Maker notes in EXIF data are opaque bytes, so this must not change.
    xmp: bytes = b""
    dpi: tuple[float, float] | None = None
    comment: bytes = b""
    native: Native | None = None
    unkept: tuple[str, ...] = ()  # The names of what the file has and no writer keeps.

    def after_turning(self, stored: Picture) -> Self:
        """Return what holds once the picture is upright."""
        from PIL.ExifTags import IFD, Base

        exif, dpi = dict(self.exif), self.dpi
        height, width = stored.pixels.shape[:2][:: -1 if stored.is_transposed else 1]
        if Base.ExifImageWidth in exif.get(IFD.Exif, {}):
            size = {Base.ExifImageWidth: width, Base.ExifImageHeight: height}
            exif[IFD.Exif] = exif[IFD.Exif] | size
        if dpi and stored.is_transposed:
            dpi = dpi[1], dpi[0]
        return replace(self, exif=exif, dpi=dpi, xmp=_XMP_ORIENTATION.sub(rb"\g<1>1", self.xmp))

    def native_items(self, format: str) -> Any:
        """Return the native metadata if the picture came from this format."""
        return self.native.items if self.native and self.native.format == format else {}
