"""Uploading a picture as a moderngl texture."""

from typing import Any

import moderngl
import numpy as np

from texbridge.convert.opening import is_picture_file, tensor_layout, to_host_array
from texbridge.convert.to_picture import to_render_texture
from texbridge.engine.sources.gl import GL_OBJECTS
from texbridge.errors import BadTypeError, BadValueError, named_in_errors
from texbridge.tensor.layout import infer_layout
from texbridge.tensor.tensor import Tensor
from texbridge.video.sources import frame_of, is_video_frame

_FORMAT_SUFFIXES = {
    "bool": "8", "uint8": "8", "uint16": "16", "float16": "16f", "int8": "8i", "int16": "16i",
    "int32": "32i", "int64": "32i", "uint32": "32ui", "uint64": "32ui",
}  # fmt: skip


@named_in_errors
def load_texture(
    picture: Any, *, format: str | None = None, origin: str = "bottom"
) -> moderngl.Texture:
    """Upload a picture file, an image, an array or a video frame the GL way: bottom row first.

        texture = tb.load_texture("photo.jpg")

    The texture has the picture's channels and depth unless `format` names others. It belongs to
    the current context, and is deleted when it is dropped.
    """
    if isinstance(picture, GL_OBJECTS):
        raise BadTypeError(f"Got {type(picture).__name__}; copy it with tb.to_render_texture().")
    if is_video_frame(picture):
        stored = frame_of(picture).layout.format
        own = _own_format(len(stored.components), stored.dtype)
    else:
        picture = _as_picture(picture)
        own = _own_format(picture.shape[2] if picture.ndim == 3 else 1, picture.dtype)
        if format is None and picture.dtype.kind in "iu" and picture.itemsize == 8:
            _check_fits_32_bits(picture)
    texture: moderngl.Texture = to_render_texture(picture, format=format or own, origin=origin)  # type: ignore[arg-type]
    return texture


def _own_format(channels: int, dtype: np.dtype) -> str:
    return "rgba"[:channels] + _FORMAT_SUFFIXES.get(dtype.name, "32f")


def _as_picture(picture: Any) -> np.ndarray:
    array = to_host_array(picture)
    is_planar = array.ndim == 3 and not is_picture_file(picture) and _is_planar(picture, array)
    array = np.moveaxis(array, 0, 2) if is_planar else array
    channels = array.shape[2] if array.ndim == 3 else 1
    if array.ndim not in (2, 3) or not 1 <= channels <= 4:
        raise BadValueError(
            f"The shape is {array.shape}; expected (H, W), or (H, W, C) with C up to 4."
        )
    return array


def _is_planar(picture: Any, array: np.ndarray) -> bool:
    is_tensor = isinstance(picture, Tensor)
    return (tensor_layout(picture) if is_tensor else infer_layout(array.shape)) == "NCHW"


def _check_fits_32_bits(array: np.ndarray) -> None:
    if (array.astype(f"{array.dtype.kind}4") != array).any():
        raise BadValueError("The values need 64 bits, but a texture holds 32. Use tb.Tensor.")
