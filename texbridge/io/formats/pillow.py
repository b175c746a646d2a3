"""Pillow images, and the formats that Pillow reads and writes without loss."""

import io
import re
import struct
from dataclasses import replace
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFile, UnidentifiedImageError

from texbridge.errors import BadValueError
from texbridge.io import signatures
from texbridge.io.formats import tags
from texbridge.io.metadata import LINEAR_SRGB, Metadata
from texbridge.io.picture import TRANSPOSING, Picture, check_size, contents, unsupported

_PROGRAMS_AND_VIDEO = {"EPS": "a PostScript program", "MPEG": "a video"}
_BIT_DEPTH_REMEDY = "Save it as PNG or TIFF, which keep all its bits"
# Pillow gives the first picture of these, and does not say whether there are more.
_TEXTURE_FORMATS = ("DDS", "BLP", "FTEX")
# From a version 5 bitmap header: the colour space's kind, and the profile's place and length.
_BMP_COLOUR = struct.Struct("<14xI52x4s52xII")
_SGI_SAMPLE_BYTES_AT = 3
_DEEP_COLOUR_PNG = re.compile(rb"\x89PNG.{8}IHDR.{8}\x10[\2\4\6]", re.DOTALL)
_QOI_IS_LINEAR_AT = 13


def open_image(file: IO[bytes]) -> Any:
    """Read a file's header, or say what the file is instead."""
    try:
        image = Image.open(file)
    except UnidentifiedImageError:
        raise _why_not_opened(file) from None
    if image.format in _PROGRAMS_AND_VIDEO or isinstance(image, ImageFile.StubImageFile):
        raise unsupported(_PROGRAMS_AND_VIDEO.get(str(image.format), f"a {image.format} file"))
    check_size(*image.size)
    return image


def _why_not_opened(file: IO[bytes]) -> BadValueError:
    head = contents(file, signatures.HEAD_BYTES)
    if signatures.reader_name(head) == "pillow" and (unread := signatures.unread_format(head)):
        return unsupported(*unread)
    # Image.open hides why a plug-in turned the file down, so ask that plug-in again.
    for name, (plugin, accepts) in Image.OPEN.items():
        if accepts and len(head) >= 16 and accepts(head[:16]):
            file.seek(0)
            try:
                plugin(file, "")
            except Exception as error:
                if isinstance(error.__cause__, KeyError):  # Pillow found no mode in its table.
                    return unsupported(f"a {name} file with an unusual depth or colour model")
                if re.search("cannot handle|unsupported|not supported", str(error), re.IGNORECASE):
                    return unsupported(f"a kind of {name} file ({error})")
                return BadValueError(
                    f"it starts like a {name} file, but its header is damaged or cut short "
                    f"({error}). Copy or save it again."
                )
    return BadValueError(
        "this is not a picture in a known format. Expected PNG, JPEG, TIFF, WebP, AVIF, JPEG XL, "
        "OpenEXR, Radiance HDR, PFM or another format that Pillow reads."
    )


def upright_size(image: Image.Image) -> tuple[int, int]:
    return image.size[::-1] if tags.orientation(image) in TRANSPOSING else image.size


def decode(file: IO[bytes]) -> Picture:
    image = open_image(file)
    decode_unloaded(image)
    return decode_opened(image)


def decode_unloaded(image: Any) -> None:
    """Refuse what Pillow would cut to 8 bits, and no other library of ours reads."""
    if image.format == "SGI" and contents(image.fp, 4)[_SGI_SAMPLE_BYTES_AT] == 2:
        raise unsupported("a 16-bit SGI picture", _BIT_DEPTH_REMEDY)
    if image.format in ("ICO", "ICNS") and _DEEP_COLOUR_PNG.search(contents(image.fp)):
        raise unsupported("a 16-bit icon", _BIT_DEPTH_REMEDY)
    if getattr(image, "pixel_format", "") in ("BC6H", "BC6HS"):
        raise unsupported("an HDR (BC6H) DDS texture", "Save it as OpenEXR or Radiance HDR")
    if image.format == "DDS" and image.tile[0].codec_name == "dds_rgb":
        _, masks = image.tile[0].args
        if max(mask.bit_count() for mask in masks) > 8:
            raise unsupported("a DDS texture of more than 8 bits", _BIT_DEPTH_REMEDY)


def refuse_if_cut(image: Any, what: str) -> None:
    """Refuse an unloaded image of a file that holds more than Pillow will give."""
    if image.mode != "F":
        raise BadValueError(
            f"this is {what}, of which Pillow would lose bits. Pass its path, or call "
            "image.load() first to take what Pillow gives."
        )


def check_closed(image: Any) -> None:
    """Refuse an unloaded image that Pillow can still load, at 8 bits, with its file closed."""
    if image.format == "AVIF":
        raise BadValueError(
            "its file is closed, so bits past the eighth would be lost. Pass its path, or the "
            "image while it is open, or call image.load() first to take 8 bits."
        )


def check_integers(image: Image.Image) -> None:
    """Refuse mode "I" where it may be a 16-bit PGM's grey, which a copy no longer says."""
    is_from_tiff = "compression" in image.info
    if image.mode == "I" and image.format is None and not is_from_tiff:
        values = np.asarray(image)
        if values.min() >= 0 and values.max() <= 65535:
            raise BadValueError(
                "mode I may hold 16-bit grey, as a copy of a PGM does, or plain integers. Pass "
                "image.convert('I;16') for grey, or numpy.asarray(image) for integers."
            )


def decode_indices(file: IO[bytes]) -> Picture | None:
    return upright_indices(open_image(file))


def upright_indices(image: Image.Image) -> Picture | None:
    picture = indices_of(image)
    return picture and replace(picture, orientation=tags.orientation(image))


def indices_of(image: Image.Image) -> Picture | None:
    """Return a palette image's indices. Pillow opens a BMP with black and white as mode "1"."""
    if image.mode in ("P", "PA") or (image.mode == "1" and image.format in ("BMP", "DIB")):
        return Picture(np.atleast_3d(np.asarray(image))[..., :1].astype(np.uint8))
    return None


def decode_opened(image: Image.Image) -> Picture:
    return replace(from_image(image), orientation=tags.orientation(image))


def from_image(image: Image.Image) -> Picture:
    """Return an image's pixels as grey, RGB or RGBA."""
    if image.format and (bits := image.info.get("bit_depth", 8)) > 8:  # HEIC's plug-ins report it.
        raise unsupported(
            f"a {bits}-bit {image.format} picture",
            "Save it as a 16-bit PNG or TIFF, or take 8 bits with Image.open(path).convert('RGB')",
        )
    image.load()
    if image.mode.startswith("I;16") or (image.mode == "I" and image.format == "PPM"):
        grey = np.asarray(image).astype(np.uint16, copy=False)
        if "transparency" in image.info:
            grey = np.dstack([grey, (grey != image.info["transparency"]) * np.uint16(65535)])
        return Picture.of_colours(grey)
    if image.mode in ("La", "RGBa"):
        return Picture.of_colours(np.asarray(image), "premultiplied")
    if image.mode == "CMYK":
        image = _ink_to_srgb(image)
    if image.mode not in ("I", "F"):
        mode = "RGBA" if image.has_transparency_data else "L" if image.mode in ("1", "L") else "RGB"
        image = image if image.mode == mode else image.convert(mode)
    return Picture.of_colours(_copy_pixels(image))


def _ink_to_srgb(image: Image.Image) -> Image.Image:
    """Convert CMYK by its profile, if it has one: only that says which colours the inks have."""
    profile = image.info.get("icc_profile") or b""
    if profile[16:20] != b"CMYK":
        return image
    from PIL import ImageCms

    inks, srgb = ImageCms.ImageCmsProfile(io.BytesIO(profile)), ImageCms.createProfile("sRGB")
    return ImageCms.profileToProfile(image, inks, srgb, outputMode="RGB") or image


def _copy_pixels(image: Image.Image) -> NDArray[Any]:
    """Copy the pixels once, row by row. `np.asarray` would pack them and then copy them twice.

    Pillow holds RGB in four bytes, and so does the array behind the view that this returns.
    """
    if image.mode not in ("L", "RGB", "RGBA"):
        return np.asarray(image)
    mode = "RGBX" if image.mode == "RGB" else image.mode
    array = np.empty((image.height, image.width, len(mode)), np.uint8)
    over_array = Image.frombuffer(mode, image.size, array, "raw", mode, 0, 1)
    # Image.paste() would first replace the shared memory by a copy.
    over_array.im.paste(image.im, (0, 0, *image.size))
    return array[..., : len(image.mode)]


def has_more_frames(file: IO[bytes]) -> bool:
    image = open_image(file)
    try:
        return bool(getattr(image, "is_animated", False)) or len(image.info.get("sizes", ())) > 1
    except Exception:  # A GIF looked for its second frame, and found a damaged one.
        return True


def read_metadata(file: IO[bytes]) -> Metadata:
    image = open_image(file)
    metadata = metadata_of(image)
    if image.format in ("BMP", "DIB", "PCX", "DCX"):
        metadata = tags.with_density(metadata, image.info.get("dpi", (0, 0)), 1)
    if image.format == "QOI" and contents(file, 14)[_QOI_IS_LINEAR_AT]:
        metadata = replace(metadata, cicp=LINEAR_SRGB)
    if image.format == "BMP":
        metadata = _with_bitmap_colours(metadata, contents(file))
    if image.format in _TEXTURE_FORMATS:
        return tags.with_unkept(metadata, "a texture's header, and perhaps mipmaps or more faces")
    return metadata


def metadata_of(image: Image.Image) -> Metadata:
    """Return what Pillow reports alike for all formats."""
    exif = Image.Image.getexif(image)
    metadata = tags.from_exif(exif, exif.get_ifd, exif.endian)
    comment = image.info.get("comment") or image.info.get("id_section") or b""
    metadata = replace(metadata, xmp=image.info.get("xmp") or b"", comment=comment)
    return tags.with_profile(metadata, image.info.get("icc_profile"))


def _with_bitmap_colours(metadata: Metadata, data: bytes) -> Metadata:
    header_size, kind, start, length = _BMP_COLOUR.unpack_from(data.ljust(_BMP_COLOUR.size))
    if header_size < 124 or kind[::-1] != b"MBED":
        return metadata
    return tags.with_profile(metadata, data[14 + start :][:length])


def save(picture: Picture, format: str, **options: Any) -> bytes:
    file, pixels = io.BytesIO(), picture.pixels
    Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels).save(
        file, format, **options
    )
    return file.getvalue()


def encode_webp(picture: Picture, metadata: Metadata) -> bytes:
    exif = tags.exif_bytes(metadata, with_extras=True)
    options = {"icc_profile": metadata.profile, "exif": exif, "xmp": metadata.xmp}
    return save(picture, "WEBP", lossless=True, exact=True, **options)


def encode_bmp(picture: Picture, metadata: Metadata) -> bytes:
    return save(picture, "BMP", dpi=metadata.dpi or (0, 0))


def encode_tga(picture: Picture, metadata: Metadata) -> bytes:
    return save(picture, "TGA", id_section=metadata.comment)
