"""OpenEXR, through its own library, which the `exr` extra installs."""

import io
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from texbridge.errors import MissingPackageError
from texbridge.io.formats import exr_channels, pillow
from texbridge.io.metadata import Metadata, Native
from texbridge.io.picture import Picture, check_size, unsupported

try:
    import OpenEXR
except ImportError:
    raise MissingPackageError(
        "OpenEXR files need the OpenEXR package. Run `pip install OpenEXR`."
    ) from None

# These attributes say how the old pixels were stored.
_NOT_COPIED = (
    "channels", "chunkCount", "compression", "dataWindow", "dwaCompressionLevel", "lineOrder",
    "preview", "tiles", "type", "version",
)  # fmt: skip
_ALWAYS_PRESENT = ("displayWindow", "screenWindowCenter", "screenWindowWidth", "pixelAspectRatio")


def _open(file: IO[bytes], *, header_only: bool) -> Any:
    file.seek(0)
    return OpenEXR.File(file, separate_channels=True, header_only=header_only)


def _window(header: dict[str, Any], name: str) -> tuple[Any, Any]:
    """Return a window's corner and size, each as (y, x)."""
    first, last = (np.array(corner[::-1], np.int64) for corner in header[name])
    return first, last - first + 1


def _names(header: dict[str, Any]) -> list[str]:
    return [channel.name for channel in header["channels"]]


def _headers(file: IO[bytes]) -> list[dict[str, Any]]:
    headers = [part.header for part in _open(file, header_only=True).parts]
    for header in headers:  # The library reads all the parts or none.
        _check(header, len(headers))
    return headers


def size(file: IO[bytes]) -> tuple[int, int]:
    height, width = _window(_headers(file)[0], "displayWindow")[1].tolist()
    return width, height


def decode(file: IO[bytes]) -> Picture:
    """Return every channel of the first part."""
    headers = _headers(file)
    return _as_picture(file, headers, exr_channels.in_order(_names(headers[0])))


def decode_chosen(file: IO[bytes], names: tuple[str, ...] | None) -> Picture:
    """Return the named channels of any part. By default they are the colours, if there are any."""
    headers = _headers(file)
    if names is None:
        stored = _names(headers[0])
        chosen = exr_channels.colours(stored) or exr_channels.in_order(stored)
        return _as_picture(file, headers, chosen)
    exr_channels.check_known(names, [name for header in headers for name in _names(header)])
    is_alpha = len(names) >= 4 and exr_channels.letter(names[3]) == "A"
    return Picture(_pixels(file, headers, list(names)), "premultiplied" if is_alpha else "data")


def decode_unloaded(image: Any) -> None:
    pillow.refuse_if_cut(image, "an OpenEXR file")


def _as_picture(file: IO[bytes], headers: list[dict[str, Any]], names: list[str]) -> Picture:
    pixels, colours = _pixels(file, headers, names), exr_channels.colours(names)
    if colours == names:
        return Picture.of_colours(pixels, "premultiplied")
    alpha = "premultiplied" if len(colours) == 4 else "data"
    return Picture(pixels, alpha, has_colour=len(colours) >= 3)


def _pixels(file: IO[bytes], headers: list[dict[str, Any]], names: list[str]) -> NDArray[Any]:
    parts = _open(file, header_only=False).parts
    if len(parts) < len(headers):
        raise ValueError("OpenEXR could not read its pixels")
    owners = [next(part for part in parts if name in part.channels) for name in names]
    planes = [part.channels[name].pixels for part, name in zip(owners, names, strict=True)]

    # The picture is the display window. The data may cover only some of it, or reach past it.
    corner, sides = _window(headers[0], "displayWindow")
    dtype = np.result_type(*{plane.dtype for plane in planes})
    check_size(int(sides[1]), int(sides[0]), len(planes) * dtype.itemsize)
    pixels = np.zeros((*sides, len(planes)), dtype)
    for index, (part, plane) in enumerate(zip(owners, planes, strict=True)):
        start, stored = _window(part.header, "dataWindow")
        low = np.maximum(corner, start)
        high = np.maximum(np.minimum(corner + sides, start + stored), low)
        shown = pixels[tuple(map(slice, low - corner, high - corner))]
        shown[..., index] = plane[tuple(map(slice, low - start, high - start))]
    return pixels


def _check(header: dict[str, Any], parts: int) -> None:
    remedy = "Save it as a flat RGB or RGBA picture"
    if header.get("type") in (OpenEXR.deepscanline, OpenEXR.deeptile):
        raise unsupported("a deep OpenEXR file", remedy)
    if any(each.xSampling > 1 or each.ySampling > 1 for each in header["channels"]):
        raise unsupported("an OpenEXR file with subsampled chroma", remedy)
    for name in ("displayWindow", "dataWindow"):
        height, width = _window(header, name)[1].tolist()
        check_size(width, height, 4 * len(header["channels"]) * parts)


def has_more_frames(file: IO[bytes]) -> bool:
    return len(_open(file, header_only=True).parts) > 1


def read_metadata(file: IO[bytes]) -> Metadata:
    header = _open(file, header_only=True).parts[0].header
    attributes = {name: value for name, value in header.items() if name not in _NOT_COPIED}
    names = exr_channels.in_order(_names(header))
    what = sorted(attributes.keys() - {*_ALWAYS_PRESENT, "name"})
    if header["pixelAspectRatio"] != 1:
        what.append("pixelAspectRatio")
    if names not in (["Y"], ["Y", "A"], list("RGB"), list("RGBA")):
        what.append("channel names")
    (corner, sides), (start, stored) = (_window(header, f"{n}Window") for n in ("display", "data"))
    overscan = (start < corner).any() or (start + stored > corner + sides).any()
    items = {"attributes": attributes, "names": names}
    return Metadata(
        native=Native("OpenEXR", items, f"OpenEXR's {', '.join(what)}" if what else ""),
        unkept=("pixels outside the display window",) if overscan else (),
    )


def encode(picture: Picture, metadata: Metadata) -> bytes:
    pixels, native = picture.pixels, metadata.native_items("OpenEXR")
    count, names = pixels.shape[2], native.get("names", [])
    if len(names) != count:
        names = ["Y"] if count == 1 else [*"RGBA", *(f"band{n:04}" for n in range(4, count))]
    header = native.get("attributes", {}) | {"compression": OpenEXR.ZIP_COMPRESSION}
    if "displayWindow" in header:
        header["dataWindow"] = header["displayWindow"]
    if metadata.comment:
        header["comments"] = metadata.comment.decode(errors="backslashreplace")
    planes = {names[index]: np.ascontiguousarray(pixels[..., index]) for index in range(count)}
    file = io.BytesIO()
    OpenEXR.File(header, planes).write(file)
    return file.getvalue()
