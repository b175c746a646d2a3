"""Arrays as picture files. What a format cannot hold is refused."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from texbridge.errors import BadTypeError, BadValueError, LimitError, TexbridgeError
from texbridge.io.metadata import LINEAR_SRGB, SRGB, STRIP_REMEDY, Metadata
from texbridge.io.picture import MAX_PIXELS, Picture, white_level
from texbridge.io.pictures import format_module

_ANY = 2**31
_JPEG_SEGMENT = 65_500  # The bytes that fit in one, after its name.
_SOFTWARE = {11, 305}  # These tags alone say only which program wrote the old file.


class Format(NamedTuple):
    name: str
    encoder: str  # A function in `formats`.
    dtypes: tuple[str, ...]
    alpha: tuple[str, ...]  # What a fourth channel can be. With "data", any count of channels fits.
    metadata: dict[str, int]  # The fields of `Metadata` that it holds, and their greatest length.
    max_side: int = MAX_PIXELS


_TAGS = dict.fromkeys(("exif", "xmp", "dpi", "comment"), _ANY)
_TAGS_AND_PROFILE = _TAGS | {"profile": _ANY}
_INTEGERS = ("uint8", "uint16", "uint32", "uint64", "int8", "int16", "int32", "int64")
_TIFF = Format(
    "TIFF",
    "tiff.encode",
    (*_INTEGERS, "float16", "float32", "float64"),
    ("straight", "premultiplied", "data"),
    _TAGS_AND_PROFILE,
)
_JPEG = Format(
    "JPEG",
    "jpeg.encode",
    ("uint8",),
    (),
    dict.fromkeys(_TAGS, _JPEG_SEGMENT) | {"profile": 255 * _JPEG_SEGMENT},
    65_500,
)
WRITABLE = {
    ".png": Format(
        "PNG",
        "png.encode",
        ("uint8", "uint16"),
        ("straight",),
        _TAGS_AND_PROFILE | {"cicp": _ANY},
        1_000_000,
    ),
    ".tif": _TIFF,
    ".tiff": _TIFF,
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
    ".jfif": _JPEG,
    ".webp": Format(
        "WebP", "pillow.encode_webp", ("uint8",), ("straight",), _TAGS_AND_PROFILE, 16_383
    ),
    ".tga": Format("TGA", "pillow.encode_tga", ("uint8",), ("straight",), {"comment": 255}, 65_535),
    ".bmp": Format("BMP", "pillow.encode_bmp", ("uint8",), (), {"dpi": _ANY}),
    # libjxl spoils the smallest float16 values, so those pictures are written as float32.
    ".jxl": Format(
        "JPEG XL", "jpegxl.encode", ("uint8", "uint16", "float32"), ("straight",), _TAGS
    ),
    ".exr": Format(
        "OpenEXR",
        "exr.encode",
        ("float32", "float16"),
        ("premultiplied", "data"),
        {"comment": _ANY},
    ),
    ".hdr": Format("Radiance HDR", "radiance.encode", ("float32",), (), {}),
    ".pfm": Format("PFM", "pfm.encode", ("float32",), (), {}),
}
_FIELD_NAMES = {
    "profile": "a colour profile",
    "cicp": "a colour space that is not sRGB (CICP tags)",
    "exif": "EXIF data",
    "xmp": "XMP data",
    "dpi": "a resolution (dpi)",
    "comment": "a comment",
}


def encode_picture(
    array: NDArray[Any], suffix: str, metadata: Metadata | None = None, alpha: str | None = None
) -> bytes:
    """Return the file for an (H, W) or (H, W, C) array; `suffix` is ".png", ".jpg" and so on.

    `alpha` says what a fourth channel is; by default it is the format's own kind of alpha. A format
    that cannot hold the dtype, the channels or the metadata is refused.
    """
    if suffix.lower() not in WRITABLE:
        raise BadValueError(f"Cannot write a {suffix!r} picture; use one of {' '.join(WRITABLE)}.")
    format, metadata = WRITABLE[suffix.lower()], metadata or Metadata()
    picture = _fit_channels(_fit_samples(array, format), alpha, format)
    picture = replace(picture, pixels=np.ascontiguousarray(picture.pixels))
    module, function = format.encoder.split(".")
    try:
        _check_metadata(metadata, format, picture.pixels.dtype)
        encoded: bytes = getattr(format_module(module), function)(picture, metadata)
    except (TexbridgeError, MemoryError):
        raise
    except Exception as error:  # Encoders raise all kinds of errors, mostly on malformed tags.
        remedy = f", or {STRIP_REMEDY}" * (metadata != Metadata())
        raise BadValueError(
            f"The picture cannot be written as {format.name} ({error}). Choose another "
            f"format{remedy}."
        ) from error
    return encoded


def _fit_samples(array: NDArray[Any], format: Format) -> NDArray[Any]:
    if array.ndim not in (2, 3) or not array.size:
        raise BadValueError(
            f"Cannot write shape {array.shape} as a picture; expected (H, W, C) with at least one "
            "pixel."
        )
    dtype = array.dtype.name
    if dtype == "float16" and dtype not in format.dtypes and "float32" in format.dtypes:
        dtype = "float32"
    if dtype not in format.dtypes:
        others = [suffix for suffix, other in WRITABLE.items() if dtype in other.dtypes]
        raise BadTypeError(
            f"{format.name} holds {' or '.join(format.dtypes)}, but the picture is {dtype}. "
            f"Convert it{' or save it as ' + others[0] if others else ''}."
        )
    if max(array.shape[:2]) > format.max_side:
        raise LimitError(
            f"The picture is {array.shape[1]}×{array.shape[0]}, but {format.name} holds sides of "
            f"up to {format.max_side}. Make it smaller or save it as .tif."
        )
    return np.atleast_3d(array).astype(dtype, copy=False)


def _fit_channels(pixels: NDArray[Any], alpha: str | None, format: Format) -> Picture:
    count = pixels.shape[2]
    if count in (1, 3):
        return Picture(pixels)
    picture = Picture(pixels, alpha or ((*format.alpha, "straight")[0] if count == 4 else "data"))
    if "data" not in format.alpha and (count != 4 or picture.alpha == "data"):
        raise BadValueError(
            f"The picture has {count} channels that are not just colour and alpha, which "
            f"{format.name} cannot hold. Save it as .tif."
        )
    if picture.alpha in format.alpha:
        return picture
    if format.alpha:
        picture.check_no_glow("Save it as .exr or .tif")
        return picture.straight() if "straight" in format.alpha else picture.premultiplied()
    if (pixels[..., 3] != white_level(pixels.dtype)).any():
        raise BadValueError(
            f"The picture has transparency, which {format.name} cannot hold. Save it as "
            f"{'.tif' if pixels.dtype.kind == 'f' else '.png'}, or drop its alpha."
        )
    return Picture(pixels[..., :3])


def _check_metadata(metadata: Metadata, format: Format, dtype: np.dtype[Any]) -> None:
    if not (lost := list(_lost(metadata, format, dtype))):
        return
    holders = [
        suffix
        for suffix, other in WRITABLE.items()
        if dtype.name in other.dtypes and not any(_lost(metadata, other, dtype))
    ]
    remedy = f"Save it as {holders[0]}, or" if holders else "To write the pixels alone,"
    raise BadValueError(
        f"The picture has {' and '.join(lost)}, which would be lost in {format.name}. {remedy} "
        f"{STRIP_REMEDY}."
    )


def _lost(metadata: Metadata, format: Format, dtype: np.dtype[Any]) -> Iterator[str]:
    """Name each piece of metadata that the format cannot hold."""
    yield from metadata.unkept
    if metadata.native and metadata.native.what and metadata.native.format != format.name:
        yield metadata.native.what
    values = {name: getattr(metadata, name) for name in _FIELD_NAMES}
    # A file with no colour tags is taken for sRGB, or for linear light if it holds floats.
    if metadata.cicp == (LINEAR_SRGB if dtype.kind == "f" else SRGB):
        del values["cicp"]
    has_exif = metadata.exif.keys() - _SOFTWARE
    values["exif"] = format_module("tags").exif_bytes(metadata) if has_exif else b""
    for name, value in values.items():
        if len(value or ()) > format.metadata.get(name, 0):
            yield _FIELD_NAMES[name] + f" of {len(value):,} bytes" * (name in format.metadata)
