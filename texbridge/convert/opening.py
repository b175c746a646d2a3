"""Telling what kind of source the user gave, and opening it."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import moderngl
import numpy as np

from texbridge import checks
from texbridge.convert.layout import (
    Expect,
    Expected,
    array_layout,
    has_own_layout,
    tensor_layout,
)
from texbridge.convert.source import NO_FACTS, Facts, Source
from texbridge.engine.sources.base import Reader, batch_index
from texbridge.engine.sources.gl import (
    GL_OBJECTS,
    SurfaceReader,
    TextureReader,
    gather_textures,
    locate,
)
from texbridge.engine.sources.memory import ArrayReader, TensorReader
from texbridge.engine.sources.video import VideoReader
from texbridge.engine.spec import Hardware
from texbridge.errors import BadTypeError, BadValueError
from texbridge.geometry.arithmetic import Size
from texbridge.gl.context import current_device, device_of
from texbridge.gl.device import Device
from texbridge.gl.textures import Texture
from texbridge.io.picture import Picture
from texbridge.io.pictures import open_picture, picture_size
from texbridge.tensor import intake
from texbridge.tensor.layout import picture_count, picture_shape
from texbridge.tensor.tensor import Tensor
from texbridge.video.gather import home_of
from texbridge.video.sources import frame_of, is_video_frame
from texbridge.video.yuv import Yuv

# A texture that we made from premultiplied colours says so under this attribute.
CARRIED_ALPHA = "_texbridge_alpha"

_REMEDIES = {
    moderngl.Renderbuffer: "Pass a framebuffer that it is attached to: ctx.framebuffer(thing).",
    moderngl.TextureCube: "A cube map is not one picture. Render a face into a 2D texture first.",
    moderngl.Texture3D: "A 3D texture serves only as lut=. For layers, use a TextureArray.",
    moderngl.Buffer: "Give it a shape and a dtype with tb.Tensor.from_buffer().",
    int: "For a GL texture name, use tb.wrap_texture().",
}


class Reading(NamedTuple):
    """The options that bear on how a source is opened."""

    alpha: str | None = None
    layout: str | None = None
    depth: bool = False
    attachment: int | None = None


PLAINLY = Reading()


def device_for(*things: Any) -> Device:
    """Return the context of the first thing that brings one, or else the current context."""
    for thing in things:
        if type(thing) is Source:
            thing = thing.data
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
    reading: Reading = PLAINLY,
    expect: Expect = Expected,
    item: int | None = None,
    facts: Facts = NO_FACTS,
) -> Reader:
    """Open anything that holds pictures. Call inside the guard.

    If only one `item` of the batch is to be read, the reader may hold no more than that.
    """
    if type(thing) is Source:
        _check_applies(thing.data, thing.facts)
        reader = open_source(device, thing.data, reading, expect, item, thing.facts)
        reader.facts = thing.facts
        return reader
    layout = facts.layout or reading.layout
    if reading.attachment is not None and not isinstance(thing, moderngl.Framebuffer):
        raise BadValueError(f"attachment= needs a framebuffer, but got {type(thing).__name__}.")
    if isinstance(thing, Tensor):
        return TensorReader(device, thing, tensor_layout(thing, layout, expect))
    if isinstance(thing, GL_OBJECTS):
        if layout == "NCHW":
            raise has_own_layout(layout, thing, "NHWC")
        place = locate(device, thing, True, reading.depth, reading.attachment)
        if type(place) is Texture:
            return TextureReader(device, place, vars(thing).get(CARRIED_ALPHA), facts.viewport)
        return SurfaceReader(device, place, facts.viewport)  # type: ignore[arg-type]
    if isinstance(thing, Reader):
        return thing
    if is_video_frame(thing):
        if layout == "NCHW":
            raise has_own_layout(layout, thing, "NHWC")
        return VideoReader(device, frame_of(thing, facts.matrix, facts.range))
    if isinstance(thing, Picture) or is_picture_file(thing):
        picture = thing if isinstance(thing, Picture) else decoded(thing, facts, reading, expect())
        has_alpha = picture.pixels.shape[2] >= 4
        return ArrayReader(device, picture.pixels, "NHWC", picture.alpha if has_alpha else None)
    is_torch = intake.is_torch(thing)
    if intake.is_on_cuda(thing):
        tensor = Tensor._picture_from_cuda(
            thing, lambda shape: layout or array_layout(shape, expect, is_torch)
        )
        return TensorReader(device, tensor, tensor.layout)
    array = to_host_array(thing)
    layout, count = (
        layout or array_layout(array.shape, expect, is_torch),
        picture_count(array.shape),
    )
    if item is not None and array.ndim in (4, 5):  # No more is uploaded than is read.
        array = array[np.unravel_index(batch_index(item, count), array.shape[:-3])]
    reader = ArrayReader(device, array, layout, None)
    reader.bare_array, reader.taken_from = array, count
    return reader


def decoded(file: Any, facts: Facts, reading: Reading, expected: Expected) -> Picture:
    """Return the picture of a path or a Pillow image."""
    return open_picture(
        file,
        facts.alpha or reading.alpha,
        names=facts.band_names,
        layout=facts.layout or reading.layout,
        indices=facts.kind == "labels" or (expected.takes_labels and facts.kind is None),
    )


def _check_applies(thing: Any, facts: Facts) -> None:
    if facts.viewport and not isinstance(thing, GL_OBJECTS):
        problem = "viewport= is for a framebuffer or a texture"
    elif (facts.matrix or facts.range) and not is_video_frame(thing):
        problem = "matrix= and range= are for a video frame"
    elif facts.band_names and not is_picture_file(thing):
        problem = "Names in bands= are for an OpenEXR file"
    else:
        return
    raise BadValueError(f"{problem}, but got {type(thing).__name__}.")


def as_list(source: Any) -> Sequence[Any] | None:
    """Return the sources of a batch that was given as a list. Facts of the list go to each."""
    if isinstance(source, (list, tuple)):
        return source
    if type(source) is Source and isinstance(source.data, list | tuple):
        return [Source.of(each, source.facts) for each in source.data]
    return None


def open_sources(
    device: Device, things: Sequence[Any], reading: Reading, expect: Expect, hardware: Hardware
) -> list[Reader]:
    """Open each of a list. Textures that are alike become one source."""
    if not things:
        raise BadValueError("The list of sources is empty; expected at least one picture.")
    found: list[Reader | Texture] = []
    for thing in things:
        # A list may hold hundreds of textures, so those get no reader of their own yet.
        is_plain = type(thing) is moderngl.Texture and not vars(thing).get(CARRIED_ALPHA)
        place = locate(device, thing, True) if is_plain and reading.attachment is None else None
        found.append(
            place if type(place) is Texture else open_source(device, thing, reading, expect)
        )
    return gather_textures(device, found, hardware)


def size_of(source: Any) -> Size:
    """Return the (width, height) of any source, or a checked size where that is what was given."""
    thing, facts = (source.data, source.facts) if type(source) is Source else (source, NO_FACTS)
    if isinstance(thing, moderngl.Texture | Yuv) and not facts.viewport:
        return thing.size
    if isinstance(thing, list | tuple):
        if not all(isinstance(side, int | float | np.number) for side in thing):
            raise BadTypeError("A mapping belongs to one source, but got a list. Pass one of them.")
        return checks.picture_size("The source's size", thing)
    if is_picture_file(thing):
        return picture_size(thing, facts.layout)
    if isinstance(thing, Tensor):
        return picture_shape(thing.shape, tensor_layout(thing, facts.layout))[2:0:-1]
    if hasattr(thing, "shape"):
        if (shape := tuple(thing.shape)) == (2,):
            return checks.picture_size("The source's size", thing)
        layout = facts.layout or array_layout(shape, is_torch=intake.is_torch(thing))
        return picture_shape(shape, layout)[2:0:-1]
    if is_video_frame(thing):
        return frame_of(thing, facts.matrix, facts.range).layout.shown_size
    device = device_for(thing)
    with device.guard:
        return open_source(device, source).kind.pixels(Hardware(device.tuning)).size


def is_array(thing: Any) -> bool:
    has_shape = hasattr(thing, "shape") and not np.isscalar(thing)
    return has_shape or isinstance(thing, list | tuple) or hasattr(thing, "__dlpack__")


def is_picture_file(thing: Any) -> bool:
    """Say whether this is a path or a Pillow image."""
    return isinstance(thing, (str, os.PathLike, checks.loaded("PIL.Image", "Image")))


def to_host_array(thing: Any) -> np.ndarray:
    if not is_array(thing):
        raise BadTypeError(
            f"Got {type(thing).__name__}; expected a moderngl Texture, TextureArray or "
            "Framebuffer, a tensor, an array, a Pillow image, a path or a video frame."
            + remedy_for(thing)
        )
    return intake.as_host_array(thing)
