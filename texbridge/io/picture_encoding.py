"""Arrays as picture files. What a format cannot hold is refused."""

import io
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, PngImagePlugin

from texbridge.errors import BadTypeError, BadValueError, LimitError
from texbridge.io.picture_metadata import (
    EXIF_PREFIX,
    STRIP_REMEDY,
    Metadata,
    endian,
    exif_bytes,
    tiff_tags,
)
from texbridge.io.pictures import MAX_PIXELS, codecs

# For each suffix: the format, the dtypes that it holds, and whether it holds alpha.
_TIFF = ("TIFF", ("uint8", "uint16", "int32", "float32"), True)
_JPEG = ("JPEG", ("uint8",), False)
WRITABLE = {
    ".png": ("PNG", ("uint8", "uint16"), True),
    ".tif": _TIFF,
    ".tiff": _TIFF,
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
    ".webp": ("WEBP", ("uint8",), True),
    ".tga": ("TGA", ("uint8",), True),
    ".bmp": ("BMP", ("uint8",), False),
}
_PILLOW_OPTIONS: dict[str, dict[str, Any]] = {
    "JPEG": {"quality": 95, "subsampling": 0},
    "WEBP": {"lossless": True, "exact": True},
}
_MAX_SIDES = {"JPEG": 65500, "WEBP": 16383, "TGA": 65535, "PNG": 1_000_000}
_MAX_JPEG_EXIF = 65533
_PNG_HEADER_BYTES = 33  # The signature and IHDR, which must come first.


def encode_picture(array: NDArray[Any], suffix: str, metadata: Metadata | None = None) -> bytes:
    """Return the file for an (H, W) or (H, W, C) array; `suffix` is ".png", ".jpg" and so on.

    A format that cannot hold the dtype, alpha that is not opaque, or the metadata is refused.
    """
    if suffix.lower() not in WRITABLE:
        raise BadValueError(f"Cannot write a {suffix!r} picture; use one of {' '.join(WRITABLE)}.")
    name, dtypes, has_alpha = WRITABLE[suffix.lower()]
    pixels, metadata = _fitted(array, name, dtypes, has_alpha), metadata or Metadata()
    if lost := _lost(metadata, name):
        raise BadValueError(
            f"The picture has {lost}, which {name} cannot hold. Save it as .png, or {STRIP_REMEDY}."
        )
    if name == "PNG":
        return _png(pixels, metadata)
    if name == "TIFF":
        return _tiff(pixels, metadata)
    file, options = io.BytesIO(), _PILLOW_OPTIONS.get(name, {})
    Image.fromarray(pixels).save(
        file, name, icc_profile=metadata.profile, exif=metadata.exif, **options
    )
    return file.getvalue()


def _fitted(
    array: NDArray[Any], name: str, dtypes: tuple[str, ...], has_alpha: bool
) -> NDArray[Any]:
    """Return the pixels as encoders take them: contiguous, and (H, W) if they are grey."""
    pixels = array[..., None] if array.ndim == 2 else array
    if pixels.ndim != 3 or pixels.shape[2] not in (1, 3, 4) or not pixels.size:
        raise BadValueError(
            f"Cannot write shape {array.shape} as a picture; expected (H, W, C) with at least one "
            "pixel and 1, 3 or 4 channels."
        )
    if pixels.dtype.name not in dtypes:
        others = [s for s, (_, held, _) in WRITABLE.items() if pixels.dtype.name in held]
        raise BadTypeError(
            f"{name} holds {' or '.join(dtypes)}, but the picture is {pixels.dtype.name}. "
            f"Convert it{' or save it as ' + others[0] if others else ''}."
        )
    if max(pixels.shape[:2]) > _MAX_SIDES.get(name, MAX_PIXELS):
        raise LimitError(
            f"The picture is {pixels.shape[1]}×{pixels.shape[0]}, but {name} holds sides of up to "
            f"{_MAX_SIDES.get(name, MAX_PIXELS)}. Make it smaller or save it as .tif."
        )
    if pixels.shape[2] == 4 and not has_alpha:
        if pixels[..., 3].min() < 255:
            raise BadValueError(
                f"The picture has transparency, which {name} cannot hold. Save it as .png, or "
                "drop its alpha."
            )
        pixels = pixels[..., :3]
    grey = pixels.shape[2] == 1
    return np.ascontiguousarray(pixels[..., 0] if grey else pixels, pixels.dtype.name)


def _lost(metadata: Metadata, name: str) -> str | None:
    bare = name in ("BMP", "TGA")
    if metadata.profile and bare:
        return "a colour profile"
    if metadata.exif and (bare or (name == "JPEG" and len(metadata.exif) > _MAX_JPEG_EXIF)):
        return f"{len(metadata.exif):,} bytes of EXIF data"
    if name != "PNG" and metadata.needs_png:
        return "a gamma or a colour space that is not sRGB's"
    return None


def _png(pixels: NDArray[Any], metadata: Metadata) -> bytes:
    # Pillow writes no 16-bit colour, and imagecodecs no metadata.
    data, chunks = codecs().png_encode(pixels, level=3), dict(metadata.png_colour)
    if metadata.profile:
        chunks[b"iCCP"] = b"ICC Profile\0\0" + zlib.compress(metadata.profile)
    if metadata.exif:
        chunks[b"eXIf"] = metadata.exif.removeprefix(EXIF_PREFIX)
    added = io.BytesIO()
    for kind, body in chunks.items():
        PngImagePlugin.putchunk(added, kind, body)
    return b"".join([data[:_PNG_HEADER_BYTES], added.getvalue(), data[_PNG_HEADER_BYTES:]])


def _tiff(pixels: NDArray[Any], metadata: Metadata) -> bytes:
    data = bytes(
        codecs().tiff_encode(
            pixels,
            photometric="minisblack" if pixels.ndim == 2 else "rgb",
            planarconfig="contig",
            extrasample="unassalpha" if pixels.shape[2:] == (4,) else None,
            compression="deflate",
            iccprofile=metadata.profile or None,
        )
    )
    if not metadata.exif:
        return data
    # EXIF data is a TIFF without pixels. Given the picture's tags, it becomes the file's new head:
    # Pillow counts the strips' offsets from its end.
    tags = tiff_tags(io.BytesIO(data))
    head = exif_bytes(dict(tags) | metadata.tags, endian(tags))
    return head.removeprefix(EXIF_PREFIX) + data
