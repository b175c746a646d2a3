"""OpenEXR, through its own library, which the `exr` extra installs."""

import io
from typing import IO, Any

import numpy as np

from texbridge.errors import MissingPackageError
from texbridge.io.formats.plain import decode_unloaded as decode_unloaded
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


def _channel_names(header: dict[str, Any]) -> list[str]:
    """Return the names layer by layer, with those that have colour first, and RGBA in order."""
    names = [channel.name for channel in header["channels"]]
    coloured = {name.rpartition(".")[0] for name in names if name.rpartition(".")[2] in ("R", "r")}

    def place(name: str) -> tuple[Any, ...]:
        layer, _, letter = name.rpartition(".")
        order = ["R", "G", "B", "A"] if layer in coloured else ["X", "Y", "A"]
        rank = order.index(letter.upper()) if letter.upper() in order else len(order)
        # Blender calls the finished picture "Combined".
        return layer not in coloured, layer != "", "Combined" not in layer, layer, rank, letter

    return sorted(names, key=place)


def decode(file: IO[bytes]) -> Picture:
    headers = [part.header for part in _open(file, header_only=True).parts]
    for header in headers:  # The library reads all the parts or none.
        _check(header, len(headers))
    header, names = headers[0], _channel_names(headers[0])
    parts = _open(file, header_only=False).parts
    if len(parts) < len(headers):
        raise ValueError("OpenEXR could not read its pixels")
    planes = [parts[0].channels[name].pixels for name in names]

    # The picture is the display window. The data may cover only some of it, or reach past it.
    (corner, size), (start, stored) = (_window(header, f"{n}Window") for n in ("display", "data"))
    low = np.maximum(corner, start)
    high = np.maximum(np.minimum(corner + size, start + stored), low)
    pixels = np.zeros((*size, len(planes)), np.result_type(*planes))
    shown = pixels[tuple(map(slice, low - corner, high - corner))]
    for index, plane in enumerate(planes):
        shown[..., index] = plane[tuple(map(slice, low - start, high - start))]

    letters = [name.rpartition(".")[2].upper() for name in names]
    if letters == ["Y", "A"]:
        return Picture.of_colours(pixels, "premultiplied")
    alpha = "premultiplied" if letters[:4] == list("RGBA") else "data"
    return Picture(pixels, alpha, has_colour=letters[:3] in (["Y"], list("RGB")))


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
    names, what = _channel_names(header), sorted(attributes.keys() - {*_ALWAYS_PRESENT, "name"})
    if header["pixelAspectRatio"] != 1:
        what.append("pixelAspectRatio")
    if names not in (["Y"], ["Y", "A"], list("RGB"), list("RGBA")):
        what.append("channel names")
    (corner, size), (start, stored) = (_window(header, f"{n}Window") for n in ("display", "data"))
    overscan = (start < corner).any() or (start + stored > corner + size).any()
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
