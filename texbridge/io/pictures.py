"""Picture files and Pillow images as (H, W, C) arrays, top row first.

Pillow identifies files and reads their headers. imagecodecs decodes what Pillow would cut to
8 bits, and PNG and JPEG, which it writes straight into the array. Both release the GIL.
"""

from __future__ import annotations

import functools
import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from texbridge.errors import BadValueError, LimitError, TexbridgeError
from texbridge.files import PathLike, reading
from texbridge.io.picture_metadata import png_chunks, tiff_tags

if TYPE_CHECKING:
    from PIL import Image

MAX_PIXELS = 2**27  # As float32 RGBA, these fill the largest tensor that converts.

_ORIENTATION = 274


def read_picture(path: PathLike) -> NDArray[Any]:
    """Return a file's first picture, upright, as grey, RGB or RGBA.

    The dtype is uint8, uint16, int32 or float32. The array may be read-only or non-contiguous.
    """
    from PIL import Image

    with reading(path) as file, _decoding(str(path)):
        # Pillow does not even open some deep TIFFs, such as float RGB.
        tags = tiff_tags(file)
        if tags is not None and max(tags.get(258, [1])) > 8:
            return _deep_tiff(_whole(file), tags, 0)
        with Image.open(file) as image:
            return _decode(image, private=True)


def image_to_array(image: Image.Image) -> NDArray[Any]:
    """Return a Pillow image's pixels as `read_picture` would.

    An image fresh from `Image.open` keeps its file's 16-bit colour. Once Pillow has loaded the
    pixels it holds only 8 bits of them, and they may have been edited, so those are returned.
    """
    with _decoding(str(getattr(image, "filename", "") or "The Pillow image")):
        return _decode(image, private=False)


@functools.cache
def codecs() -> Any:
    """Return imagecodecs, which is slow to import."""
    import logging

    import imagecodecs

    # Without a handler, libpng's remarks on sound files are printed to stderr.
    logging.getLogger("imagecodecs").addHandler(logging.NullHandler())
    return imagecodecs


@contextmanager
def _decoding(name: str) -> Iterator[None]:
    """Name the picture in every failure. Decoders raise all kinds of errors on damaged files."""
    from PIL import Image, UnidentifiedImageError

    try:
        yield
    except TexbridgeError as error:
        raise type(error)(f"{name}: {error}") from None
    except (Image.DecompressionBombError, Image.DecompressionBombWarning, MemoryError) as error:
        raise LimitError(
            f"{name} is too large; the limit is {MAX_PIXELS:,} pixels. Make it smaller. {error}"
        ) from None
    except UnidentifiedImageError:
        raise BadValueError(
            f"{name} is not a picture in a known format, or its header is damaged. Expected PNG, "
            "JPEG, TIFF, WebP or another format that Pillow reads."
        ) from None
    except Exception as error:
        raise BadValueError(
            f"{name} cannot be decoded ({error}). It may be damaged, cut short or closed; "
            "copy or open it again."
        ) from error


def _check_pixels(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise LimitError(
            f"the picture is {width}×{height}; the limit is {MAX_PIXELS:,} pixels. Make it smaller."
        )
    if width < 1 or height < 1:
        raise BadValueError(f"the picture is {width}×{height}; expected at least one pixel.")


def _whole(file: Any, count: int = -1) -> bytes:
    """Read a file from its start, and leave its position alone."""
    position = file.tell()
    file.seek(0)
    data: bytes = file.read(count)
    file.seek(position)
    return data


def _decode(image: Any, private: bool) -> NDArray[Any]:
    """Decode an image. One that is not `private` may come again, so Pillow's cache is kept warm."""
    _check_pixels(*image.size)
    if image.format == "EPS" and private:
        raise BadValueError("this is PostScript, a program and not a picture. Export it as PNG.")
    if getattr(image, "tile", None) and image.fp is not None:  # The pixels are still in the file.
        if image.format == "TIFF" and max(image.tag_v2.get(258, [1])) > 8:
            return _deep_tiff(_whole(image.fp), image.tag_v2, image.tell())
        pixels = _from_file(image, private)
        if pixels is not None:
            return _upright(_channels(pixels), _orientation(image))
    image.load()  # This turns a TIFF upright and drops its tag, so it comes first.
    return _upright(_channels(_from_pillow(image)), _orientation(image))


def _from_file(image: Any, private: bool) -> NDArray[Any] | None:
    """Decode past Pillow where it would lose bits or time; otherwise return None."""
    pixels = None
    if image.format == "PNG":
        deep = _whole(image.fp, 25)[24] == 16
        # Pillow also misses the transparency key of 2-bit and 4-bit grey.
        if image.tell() == 0 and (private or deep or "transparency" in image.info):
            data = _whole(image.fp)
            pixels = codecs().png_decode(data)
            if exif := png_chunks(io.BytesIO(data), [b"eXIf"]):
                image.info["exif"] = exif[b"eXIf"]  # Pillow meets a late one only by decoding.
        elif deep and image.mode != "I;16":
            raise BadValueError("later frames of a 16-bit animation would lose bits. Split it up.")
    elif image.format in ("JPEG", "MPO") and private and image.mode in ("L", "RGB"):
        data = _whole(image.fp)
        # imagecodecs fills in a truncated JPEG with grey; Pillow refuses it.
        if data.endswith(b"\xff\xd9"):
            pixels = codecs().jpeg8_decode(data)
    elif image.format == "PPM" and image.mode == "RGB" and image.tile[0][0] != "raw":
        codec, _, offset, (_, top) = image.tile[0]
        if top > 255:
            body, count = _whole(image.fp)[offset:], image.width * image.height * 3
            text = codec == "ppm_plain"
            values = (
                np.array(body.split(), np.uint16) if text else np.frombuffer(body, ">u2", count)
            )
            pixels = _to_16_bits(values.reshape(image.height, image.width, 3), top)
    elif image.format == "JPEG2000" and image.mode in ("LA", "RGB", "RGBA"):
        data = _whole(image.fp)
        bits = (data[data.index(b"\xff\x4f\xff\x51") + 42] & 127) + 1  # Ssiz, in the SIZ marker.
        if bits > 8:
            pixels = _to_16_bits(codecs().jpeg2k_decode(data), 2**bits - 1)
    elif image.format == "AVIF":
        data = _whole(image.fp)
        flags = data[data.index(b"av1C") + 6]  # These two bits say "above 8" and "12".
        if flags & 0x40:
            values = codecs().avif_decode(data, index=image.tell())
            pixels = _to_16_bits(values, 4095 if flags & 0x20 else 1023)
    elif image.format == "SGI" and _whole(image.fp, 4)[3] == 2:
        raise BadValueError("a 16-bit SGI picture would lose bits. Save it as PNG or TIFF.")
    return pixels


def _from_pillow(image: Image.Image) -> NDArray[Any]:
    if image.mode.startswith("I;16") or (image.mode == "I" and image.format == "PPM"):
        grey = np.asarray(image).astype(np.uint16, copy=False)
        if "transparency" not in image.info:
            return grey
        return np.dstack([grey, (grey != image.info["transparency"]) * np.uint16(65535)])
    if image.mode in ("I", "F"):
        return np.asarray(image)
    if image.mode == "CMYK" and image.info.get("icc_profile"):
        from PIL import ImageCms

        # Ink has no fixed colours: only the profile says what was meant.
        profile = ImageCms.ImageCmsProfile(io.BytesIO(image.info["icc_profile"]))
        if profile.profile.xcolor_space == "CMYK":
            srgb = ImageCms.createProfile("sRGB")
            return np.asarray(ImageCms.profileToProfile(image, profile, srgb, outputMode="RGB"))
    if image.mode == "La":
        image = image.convert("LA")
    mode = "RGBA" if image.has_transparency_data else "L" if image.mode in ("1", "L") else "RGB"
    return np.asarray(image if image.mode == mode else image.convert(mode))


def _deep_tiff(data: bytes, tags: Any, page: int) -> NDArray[Any]:
    width, height, bits, photometric = tags[256], tags[257], max(tags[258]), tags.get(262, 1)
    samples, planar, extra = tags.get(277, 1), tags.get(284) == 2, tags.get(338, [2])
    _check_pixels(width, height)
    colours = 3 if photometric == 2 else 1
    if photometric > 2 or samples not in (colours, colours + 1) or tags.get(32997, 1) != 1:
        raise BadValueError(
            f"this {bits}-bit TIFF has {samples} channels in colour model {photometric}; above "
            "8 bits only flat grey and RGB are read, with or without alpha. Convert it to RGB."
        )
    pixels = codecs().tiff_decode(data, index=page)
    if planar:
        pixels = np.moveaxis(pixels.reshape(samples, height, width), 0, 2)
    pixels = pixels.reshape(height, width, samples)

    if pixels.dtype == np.uint16:
        pixels, white = _to_16_bits(pixels, 2**bits - 1), 65535
    elif pixels.dtype.kind == "f":
        pixels, white = pixels.astype(np.float32, copy=False), 1
    elif pixels.dtype.kind in "iu" and -(2**31) <= pixels.min() <= pixels.max() < 2**31:
        pixels, white = pixels.astype(np.int32, copy=False), 0
    else:
        raise BadValueError(f"the TIFF's {pixels.dtype} values do not fit int32. Save it as float.")

    colour = pixels[..., :colours]
    if photometric == 0 and white:  # White is zero.
        colour[:] = white - colour
    if samples > colours and extra[0] == 0:  # The extra channel is not alpha.
        pixels = colour
    elif samples > colours and extra[0] == 1 and white:  # The colours are premultiplied.
        alpha = pixels[..., colours:] / np.float32(white)
        straight = colour / np.where(alpha > 0, alpha, 1)
        colour[:] = straight if white == 1 else np.rint(straight).clip(max=white)
    return _upright(_channels(pixels), tags.get(_ORIENTATION))


def _to_16_bits(values: NDArray[Any], top: int) -> NDArray[Any]:
    """Stretch 0..top to 0..65535, so that white reads as 1."""
    if top != 65535:
        values = np.rint(values.clip(0, top) * (65535 / top))
    return values.astype(np.uint16, copy=False)


def _channels(pixels: NDArray[Any]) -> NDArray[Any]:
    if pixels.ndim == 2:
        return pixels[..., None]
    return pixels.take([0, 0, 0, 1], axis=2) if pixels.shape[2] == 2 else pixels


def _orientation(image: Image.Image) -> object:
    from PIL import Image

    try:
        return Image.Image.getexif(image).get(_ORIENTATION)  # PNG's own would decode the pixels.
    except (SyntaxError, ValueError, struct.error):
        return None  # Viewers, too, show a picture with broken EXIF as it is stored.


def _upright(pixels: NDArray[Any], orientation: object) -> NDArray[Any]:
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    return pixels
