"""Telling what kind of source the user gave."""

import functools
import os
from collections.abc import Sequence
from typing import Any

import moderngl
import numpy as np

from texbridge import checks
from texbridge.engine.sources.base import Source, batch_index
from texbridge.engine.sources.gl import (
    GL_OBJECTS,
    SurfaceSource,
    TextureSource,
    gather_textures,
    locate,
)
from texbridge.engine.sources.memory import ArraySource, TensorSource
from texbridge.engine.sources.video import VideoSource
from texbridge.errors import BadTypeError, BadValueError
from texbridge.gl.context import current_device, device_of
from texbridge.gl.device import Device
from texbridge.gl.textures import Texture
from texbridge.io.picture import Picture
from texbridge.io.pictures import load_picture
from texbridge.tensor import intake
from texbridge.tensor.layout import infer_layout, picture_shape
from texbridge.tensor.tensor import Tensor
from texbridge.video.gather import home_of
from texbridge.video.sources import frame_of, is_video_frame
from texbridge.video.yuv import Yuv

_REMEDIES = {
    moderngl.Renderbuffer: "Pass a framebuffer that it is attached to: ctx.framebuffer(thing).",
    moderngl.TextureCube: "A cube map is not one picture. Render a face into a 2D texture first.",
    moderngl.Texture3D: "A 3D texture serves only as lut=. For layers, use a TextureArray.",
    moderngl.Buffer: "Give it a shape and a dtype with tb.Tensor.from_buffer().",
    int: "For a GL texture name, use tb.wrap_texture().",
}

_inferred = functools.lru_cache(256)(infer_layout)


def device_for(*things: Any) -> Device:
    """Return the context of the first thing that brings one, or else the current context."""
    for thing in things:
        if isinstance(thing, GL_OBJECTS):
            return device_of(thing)
        if isinstance(thing, Tensor) and thing._device:
            return thing._home()
        if isinstance(thing, Yuv) and (device := home_of(thing._given)):
            return device
    return current_device()


def remedy_for(thing: Any) -> str:
    """Return what to do with a GL object that holds no picture that we can use, if it is one."""
    kind = int if isinstance(thing, np.integer) else type(thing)
    return next((f" {text}" for known, text in _REMEDIES.items() if issubclass(kind, known)), "")


def open_source(
    device: Device,
    thing: Any,
    depth: bool = False,
    attachment: int | None = None,
    alpha: str | None = None,
    *,
    layout: str | None = None,
    item: int | None = None,
    target_size: tuple[int, int] | None = None,
    takes_layout: bool = False,
) -> Source:
    """Describe anything that holds pictures, or its one batch `item`. Call inside the guard.

    `layout` is what the user stated, and `target_size` may settle it where they stated none.
    """
    if attachment is not None and not isinstance(thing, moderngl.Framebuffer):
        raise BadValueError(f"attachment= needs a framebuffer, but got {type(thing).__name__}.")
    if isinstance(thing, Tensor):
        return TensorSource(device, thing, tensor_layout(thing, layout, target_size))
    if layout not in (None, "NHWC") and not is_array(thing):
        raise _own_layout(layout, thing, "NHWC")
    if isinstance(thing, GL_OBJECTS):
        place = locate(device, thing, True, depth, attachment)
        if isinstance(place, Texture):
            return TextureSource(device, place)
        return SurfaceSource(device, place)
    if is_video_frame(thing):
        return VideoSource(device, frame_of(thing))
    if intake.is_on_cuda(thing):
        tensor = Tensor._picture_from_cuda(thing, layout, target_size)
        return TensorSource(device, tensor, tensor.layout)
    if isinstance(thing, Picture):
        return ArraySource(device, thing.pixels, "NHWC", thing.alpha, False)
    if is_picture_file(thing):
        array, alpha = load_picture(thing, alpha=alpha)
        return ArraySource(device, array, "NHWC", alpha, False)
    array = to_host_array(thing)
    layout = layout or _inferred(array.shape, target_size=target_size, takes_layout=takes_layout)
    if item is not None and array.ndim == 4:  # No more is uploaded than is read.
        return ArraySource(device, array[batch_index(item, len(array))], layout, None, True)
    return ArraySource(device, array, layout, None, False)


def open_sources(device: Device, things: Sequence[Any], **how: Any) -> list[Source]:
    """Open each of a list. Textures that are alike become one source."""
    if not things:
        raise BadValueError("The list of sources is empty; expected at least one picture.")
    found: list[Any] = []
    for thing in things:
        if type(thing) is moderngl.Texture and how["attachment"] is None:
            place = locate(device, thing, True)
            found.append(place if isinstance(place, Texture) else SurfaceSource(device, place))
        else:
            source = open_source(device, thing, **how)
            found.append(source.texture if isinstance(source, TextureSource) else source)
    return gather_textures(device, found)


def size_of(thing: Any) -> tuple[int, int]:
    """Return the (width, height) of any source, or a checked size where that is what was given."""
    if isinstance(thing, list | tuple) and all(np.isscalar(side) for side in thing):
        return checks.picture_size("The source's size", thing)
    if isinstance(thing, checks.loaded("PIL.Image", "Image")):
        return thing.size  # type: ignore[no-any-return]
    if is_picture_file(thing):
        return load_picture(thing)[0].shape[1::-1]
    if isinstance(thing, list | tuple):
        raise BadTypeError("A mapping belongs to one source, but got a list. Pass one of them.")
    if hasattr(thing, "shape"):
        shape = tuple(thing.shape)
        if shape == (2,):
            return checks.picture_size("The source's size", thing)
        layout = (
            tensor_layout(thing)
            if isinstance(thing, Tensor)
            else _inferred(shape, takes_layout=False)
        )
        return picture_shape(shape, layout)[2:0:-1]
    if isinstance(thing, Yuv):
        return thing.size
    if is_video_frame(thing):
        return frame_of(thing).layout.shown_size
    device = device_for(thing)
    with device.guard:
        return open_source(device, thing).pixels.size


def tensor_layout(
    tensor: Tensor, stated: str | None = None, target_size: tuple[int, int] | None = None
) -> str:
    """Return the layout that a tensor is read in. `stated` can settle only a doubtful one."""
    if tensor._layout_stated:
        own = tensor._layout
    elif stated is None and len(tensor._shape) == 4 and tensor._shape[3] <= 4:
        return "NHWC"  # The usual case, without the cost of the whole rule.
    else:
        try:
            own = _inferred(tensor.shape, bare=False, target_size=None if stated else target_size)
        except BadValueError:
            if stated is None:
                raise
            own = stated
    if stated not in (None, own):
        raise _own_layout(stated, tensor, own)
    return own


def _own_layout(stated: str | None, thing: Any, own: str) -> BadValueError:
    return BadValueError(
        f"layout is {stated}, but this {type(thing).__name__}'s own is {own}. Only arrays need "
        "layout=."
    )


def is_array(thing: Any) -> bool:
    has_shape = hasattr(thing, "shape") and not np.isscalar(thing)
    return has_shape or isinstance(thing, list | tuple) or hasattr(thing, "__dlpack__")


def is_picture_file(thing: Any) -> bool:
    """Say whether this is a path or a Pillow image."""
    return isinstance(thing, (str, os.PathLike, checks.loaded("PIL.Image", "Image")))


def to_host_array(thing: Any) -> np.ndarray:
    if is_picture_file(thing):
        return load_picture(thing)[0]
    if not is_array(thing):
        raise BadTypeError(
            f"Got {type(thing).__name__}; expected a moderngl Texture, TextureArray or "
            "Framebuffer, a tensor, an array, a Pillow image, a path or a video frame."
            + remedy_for(thing)
        )
    return intake.as_host_array(thing)
