"""TIFF's pixels, through tifffile."""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import IO, Any

import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import Image
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from texbridge.errors import BadValueError
from texbridge.io.formats import pillow, tiff_stacks, tiff_tags
from texbridge.io.metadata import Metadata
from texbridge.io.picture import (
    Picture,
    check_size,
    codecs,
    to_full_range,
    unsupported,
    white_level,
)

_GREY = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.MASK)
_RAW = (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW)
_ALPHA: dict[Any, str] = {
    EXTRASAMPLE.ASSOCALPHA: "premultiplied",
    EXTRASAMPLE.UNASSALPHA: "straight",
}
_PHOTOSHOP_LAYERS = 37724


@contextmanager
def _open(file: IO[bytes]) -> Iterator[Any]:
    codecs()
    position = file.tell()
    file.seek(0)
    try:
        # OME and Micro-Manager would otherwise open the other files that this one names.
        with tifffile.TiffFile(file, _multifile=False, is_mmstack=False, is_ndtiff=False) as tiff:
            yield tiff
    finally:
        file.seek(position)


def _main_page(tiff: Any) -> Any:
    """Return the first page that is not a preview."""
    first = tiff.pages.first
    if first.is_dng or any(page.photometric in _RAW for page in (first, *(first.pages or ()))):
        raise unsupported("a camera raw file", "Develop it, and save it as TIFF")
    pages = (page.aspage() for each in (tiff.pages, first.pages or ()) for page in each)
    return next((page for page in pages if not page.is_reduced), first)


def decode(file: IO[bytes], layout: str | None = None, indices: bool = False) -> Picture:
    with _open(file) as tiff:
        page = _main_page(tiff)
        _check(page)
        orientation = page.tags.valueof("Orientation")
        if stack := tiff_stacks.find(tiff, page, layout):
            pixels = stack.read(_check_whole)
            if page.photometric != PHOTOMETRIC.PALETTE:
                pixels = _stretched(pixels, page.bitspersample)
            return Picture(pixels, orientation=orientation, has_colour=False, layout=stack.layout)
        if indices and page.photometric == PHOTOMETRIC.PALETTE:
            return Picture(_indices(page)[..., None], orientation=orientation)
        picture = _decode_page(page, file)
        return replace(picture, layout="NCHW") if page.axes[0] == "S" else picture


def decode_unloaded(image: Any) -> Picture | None:
    with _open(image.fp) as tiff:
        page = tiff.pages[image.tell()].aspage()
        deep = np.max(page.bitspersample) > 8 or page.sampleformat != tifffile.SAMPLEFORMAT.UINT
        if not (deep or (page.photometric == PHOTOMETRIC.PALETTE and _palette(page).itemsize > 1)):
            return None
        _check(page)
        picture = _decode_page(page, image.fp).upright()  # Pillow, too, turns a TIFF as it loads.
    return Picture(picture.pixels[..., :3]) if image.mode == "RGB" else picture


def _decode_page(page: Any, file: IO[bytes]) -> Picture:
    model, orientation = page.photometric, page.tags.valueof("Orientation")
    from_jpeg = page.compression in (COMPRESSION.JPEG, COMPRESSION.OJPEG)
    if model in (*_GREY, PHOTOMETRIC.RGB) or (model == PHOTOMETRIC.YCBCR and from_jpeg):
        picture = _grey_or_rgb(page)
    elif model == PHOTOMETRIC.PALETTE:
        picture = _through_palette(page)
    elif model == PHOTOMETRIC.SEPARATED and page.bitspersample == 8 and page.samplesperpixel == 4:
        size = page.imagewidth, page.imagelength
        image = Image.frombytes("CMYK", size, _samples(page).tobytes())
        image.info["icc_profile"] = page.iccprofile
        picture = pillow.from_image(image)
    elif model in (PHOTOMETRIC.YCBCR, PHOTOMETRIC.CIELAB) and page.bitspersample == 8:
        return pillow.from_image(pillow.open_image(file))  # Pillow turns it upright.
    else:
        name = "CMYK" if model == PHOTOMETRIC.SEPARATED else getattr(model, "name", model)
        raise unsupported(
            f"a {page.bitspersample}-bit {name} TIFF with {page.samplesperpixel} channels",
            "Convert it to RGB",
        )
    return replace(picture, orientation=orientation)


def _check(page: Any) -> None:
    check_size(page.imagewidth, page.imagelength)
    if page.dtype is None or page.dtype.kind == "c":
        kind = "complex" if page.dtype else f"{page.bitspersample}-bit"
        raise unsupported(f"a TIFF with {kind} samples", "Save it with 8, 16 or 32-bit real ones")
    pixel_bytes = page.samplesperpixel * page.dtype.itemsize
    check_size(page.imagewidth, page.imagelength, pixel_bytes * page.imagedepth)
    if page.is_tiled:
        check_size(page.tilewidth, page.tilelength, pixel_bytes * page.tiledepth)
    if page.compression not in tifffile.TIFF.DECOMPRESSORS:
        name = getattr(page.compression, "name", page.compression)
        raise unsupported(f"a TIFF with {name} compression", "Save it with LZW or Deflate")
    _check_whole(page)


def _check_whole(page: Any) -> None:
    """tifffile would fill in what is missing with zeros."""
    ends = [sum(part) for part in zip(page.dataoffsets, page.databytecounts, strict=False)]
    cut = page.keyframe.compression != COMPRESSION.NONE and max(ends) > page.parent.filehandle.size
    if cut or len(ends) < math.prod(page.keyframe.chunked):
        raise ValueError("some of its pixels are missing")


def _samples(page: Any) -> NDArray[Any]:
    """Return the samples as (H, W, C); of a volume, its first slice."""
    planes = page.asarray(squeeze=False)[:, 0]
    samples: NDArray[Any] = planes[0] if len(planes) == 1 else np.moveaxis(planes[..., 0], 0, 2)
    return samples


def _stretched(samples: NDArray[Any], bits: Any) -> NDArray[Any]:
    if samples.dtype.kind in "bu" and isinstance(bits, int) and bits <= 16:
        return to_full_range(samples.view(f"u{samples.itemsize}"), 2**bits - 1)
    return samples


def _grey_or_rgb(page: Any) -> Picture:
    pixels = _stretched(_samples(page), page.bitspersample)
    if page.photometric == PHOTOMETRIC.MINISWHITE and pixels.dtype.name[:3] != "int":
        pixels[..., 0] = white_level(pixels.dtype) - pixels[..., 0]
    colours = 1 if page.photometric in _GREY else 3
    # Some writers, OpenCV among them, do not say that the fourth sample of RGB is alpha.
    extra: Any = page.extrasamples or [EXTRASAMPLE.UNASSALPHA if colours == 3 else None]
    if pixels.shape[2] == colours + 1 and extra[0] in _ALPHA:
        return Picture.of_colours(pixels, _ALPHA[extra[0]])
    if colours == 3:
        return Picture(pixels, _ALPHA.get(extra[0], "data") if pixels.shape[2] > 4 else "data")
    # GDAL and tifffile often store RGB as three grey bands.
    return Picture(pixels, has_colour=pixels.shape[2] in (1, 3) and extra[0] not in _ALPHA)


def _indices(page: Any) -> NDArray[Any]:
    indices: NDArray[Any] = _samples(page)[..., 0]
    return indices.astype(np.uint8) if indices.dtype == bool else indices


def _palette(page: Any) -> NDArray[Any]:
    palette: NDArray[Any] = page.colormap.T
    # A palette has 16 bits, but writers fill it with 8-bit colours, times 257, 256 or 1.
    for factor in (257, 256, 1):
        if not (palette % factor).any() and palette.max() // factor < 256:
            return np.asarray(palette // factor, np.uint8)
    return palette


def _through_palette(page: Any) -> Picture:
    palette, samples = _palette(page), _samples(page)
    colours = palette.take(samples[..., 0], axis=0)
    if samples.shape[2] == 1:
        return Picture(colours)
    rest = samples[..., 1:] * (white_level(colours.dtype) / (2**page.bitspersample - 1))
    pixels = np.dstack([colours, np.rint(rest).astype(colours.dtype)])
    return Picture.of_colours(pixels, _ALPHA.get((*page.extrasamples, None)[0], "data"))


def has_more_frames(file: IO[bytes]) -> bool:
    with _open(file) as tiff:
        main = _main_page(tiff)
        with suppress(BadValueError):  # Pages that may be bands may as well be frames.
            if len(tiff.series) == 1 and (stack := tiff_stacks.find(tiff, main, None)):
                return math.prod(stack.picture_shape) < int(stack.series.size)
        pages = (page.aspage() for each in (tiff.pages, main.pages or ()) for page in each)
        return bool(
            main.imagedepth > 1
            or _PHOTOSHOP_LAYERS in main.tags
            or any(page.offset != main.offset and not page.is_reduced for page in pages)
            # ImageJ, MetaMorph and tifffile can store a whole stack under one directory.
            or any(series.size > main.size for series in tiff.series)
        )


def read_metadata(file: IO[bytes]) -> Metadata:
    with _open(file) as tiff:
        return tiff_tags.read(file, _main_page(tiff))


def encode(picture: Picture, metadata: Metadata) -> bytes:
    pixels, file = picture.pixels, io.BytesIO()
    count = pixels.shape[2]
    colours = 3 if count >= 3 else 1
    kinds = {name: kind for kind, name in _ALPHA.items()}
    extras = [kinds.get(picture.alpha, EXTRASAMPLE.UNSPECIFIED)] + [EXTRASAMPLE.UNSPECIFIED] * count
    tifffile.imwrite(
        file,
        pixels[..., 0] if count == 1 else pixels,
        byteorder=metadata.byte_order,
        photometric="rgb" if colours == 3 else "minisblack",
        planarconfig="contig" if count > 1 else None,
        extrasamples=extras[: count - colours],
        compression="zlib",
        metadata=None,
        software=False,
    )
    return tiff_tags.add(file, metadata)
