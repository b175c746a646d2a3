"""Uploading a picture as a moderngl texture."""

from typing import Any, Literal

import moderngl
import numpy as np

from texbridge.convert.opening import open_source
from texbridge.convert.source import Source, pixels_of
from texbridge.convert.to_picture.outputs import to_render_texture
from texbridge.engine.pixels import Pixels
from texbridge.engine.run import Runner
from texbridge.engine.sources.gl import GL_OBJECTS
from texbridge.errors import BadTypeError, BadValueError, named_in_errors
from texbridge.gl.context import current_device
from texbridge.tensor.tensor import Tensor

_FORMAT_SUFFIXES = {
    "bool": "8", "uint8": "8", "uint16": "16", "float16": "16f", "int8": "8i", "int16": "16i",
    "int32": "32i", "int64": "32i", "uint32": "32ui", "uint64": "32ui",
}  # fmt: skip


@named_in_errors
def load_texture(
    picture: Any, *, format: str | None = None, origin: Literal["bottom", "top"] = "bottom"
) -> moderngl.Texture:
    """Upload a picture file, an image, an array or a video frame the GL way: bottom row first.

        texture = tb.load_texture("photo.jpg")

    The texture has the picture's channels and depth unless `format` names others. It belongs to
    the current context, and is deleted when it is dropped.
    """
    data = picture.data if type(picture) is Source else picture
    if isinstance(data, GL_OBJECTS):
        raise BadTypeError(f"Got {type(data).__name__}; copy it with tb.to_render_texture().")
    device = current_device()
    with device.guard:
        reader = open_source(device, picture)
        pixels = pixels_of(reader.kind, reader.facts, None, device.singletons[Runner].hardware)
        if pixels.items != 1 or pixels.channels > 4:
            raise BadValueError(
                f"There are {pixels.items} pictures of {pixels.channels} channels{pixels.read_as}; "
                "expected one (H, W), or (H, W, C) with C up to 4."
            )
        if format is None and pixels.is_labels and pixels.element.dtype.name.endswith("int64"):
            _check_fits_32_bits(
                Tensor(data).numpy() if reader.bare_array is None else reader.bare_array
            )
        texture: moderngl.Texture = to_render_texture(
            reader, format=format or _own_format(pixels), origin=origin
        )
    return texture


def _own_format(pixels: Pixels) -> str:
    suffix = _FORMAT_SUFFIXES.get(pixels.element.dtype.name, "32f")
    if pixels.kind == "labels":
        suffix += "ui" * suffix.isdecimal()
    elif pixels.white not in (None, pixels.element.one):
        suffix = "32f"
    return "rgba"[: pixels.channels] + suffix


def _check_fits_32_bits(array: np.ndarray) -> None:
    if (array.astype(f"{array.dtype.kind}4") != array).any():
        raise BadValueError("The values need 64 bits, but a texture holds 32. Use tb.Tensor.")
