"""What a conversion reads. A source is checked and described first, and bound only when it runs."""

import functools
import os
from collections.abc import Callable
from typing import Any, NamedTuple

import moderngl
import numpy as np

from texbridge import checks
from texbridge.convert.elements import Element
from texbridge.convert.yuv import Yuv
from texbridge.errors import BadIndexError, BadTypeError, BadValueError, LimitError
from texbridge.gl import constants as GL
from texbridge.gl import framebuffers, textures
from texbridge.gl.buffer import TEXEL_BYTES, check_size
from texbridge.gl.context import current_device, device_of
from texbridge.gl.device import Device
from texbridge.gl.formats import Format
from texbridge.gl.framebuffers import Surface
from texbridge.gl.scratch import scratch_buffer
from texbridge.gl.textures import Texture
from texbridge.io.pictures import image_to_array, read_picture
from texbridge.tensor import intake
from texbridge.tensor.layout import picture_shape
from texbridge.tensor.tensor import Tensor

MAX_SIDE = 2**20
_LEAST_COPIED_PIXELS = 128 * 128
GL_OBJECTS = (moderngl.Texture, moderngl.TextureArray, moderngl.Framebuffer)


class Pixels(NamedTuple):
    """All that a plan needs to know of a source. `storage` is one of source.glsl's names."""

    storage: str
    size: tuple[int, int]
    layers: int
    channels: int
    element: Element
    from_gl: bool = False  # so `origin` says which row is stored first
    srgb: bool = False
    copied_channels: int = 0  # of a copy in a buffer, where that is quicker to read
    uniforms: tuple[tuple[str, Any], ...] = ()
    read_as: str = ""  # for error messages


class Copy(NamedTuple):
    """A box of a source as it is stored, and the uniforms that find pixels in its copy."""

    columns: range
    rows: range
    row_length: int
    nbytes: int
    uniforms: dict[str, Any]


class Source(NamedTuple):
    pixels: Pixels
    bind: Callable[[Copy | None], None]  # puts the pixels, or a copy of some, on texture unit 0
    texture: Texture | None = None
    tensor: Tensor | None = None  # kept, or a temporary one would give its buffer back to the pool
    buffer: int = 0  # the GL name of the tensor's
    item_taken: bool = False  # it holds only the batch item that was asked for


def device_for(*things: Any) -> Device:
    """Return the context of the first thing that brings one, or else the current context."""
    for thing in things:
        if isinstance(thing, GL_OBJECTS):
            return device_of(thing)
        if isinstance(thing, Tensor) and (device := thing._device):
            return device
    return current_device()


def open_source(
    device: Device,
    thing: Any,
    *,
    depth: bool = False,
    layout: str | None = None,
    item: int | None = None,
) -> Source:
    """Describe anything that holds pictures, or its one batch `item`. Call inside the guard."""
    if layout is not None and layout != _own_layout(thing, layout):
        raise BadValueError(
            f"layout is {layout}, but this {type(thing).__name__}'s own is "
            f"{_own_layout(thing, layout)}. Only arrays need layout=."
        )
    if isinstance(thing, GL_OBJECTS):
        place = locate(device, thing, depth=depth)
        source = (
            _of_texture(device, place) if isinstance(place, Texture) else _of_surface(device, place)
        )
    elif isinstance(thing, Yuv):
        source = _of_yuv(device, thing)
    elif isinstance(thing, Tensor):
        source = _of_tensor(device, thing)
    elif intake.is_on_cuda(thing):
        source = _of_tensor(device, Tensor(thing, layout=layout or "NHWC"))
    else:
        array = to_host_array(thing)
        taken = item is not None and array.ndim == 4  # upload no more than is read
        array = array[batch_index(item or 0, len(array))] if taken else array
        source = _of_array(device, array, layout or "NHWC")._replace(item_taken=taken)
    check_sides("The picture", source.pixels.size)
    return source


def _own_layout(thing: Any, asked: str) -> str:
    if isinstance(thing, Tensor):
        return thing.layout
    return asked if _is_array(thing) else "NHWC"


def _is_array(thing: Any) -> bool:
    return isinstance(thing, list | tuple) or hasattr(thing, "shape")


def batch_index(index: int, count: int) -> int:
    if not -count <= index < count:
        raise BadIndexError(f"batch is {index}, but there are {count} pictures in the batch.")
    return index % count


def check_sides(what: str, size: tuple[int, int]) -> None:
    if max(size) > MAX_SIDE:
        raise LimitError(f"{what} is {size[0]}×{size[1]}; the limit is {MAX_SIDE:,} pixels a side.")


def locate(device: Device, thing: Any, *, depth: bool = False) -> Texture | Surface:
    """Return where a moderngl object keeps its picture: a plain texture if there is one."""
    device_of(thing).require_same(device)
    if isinstance(thing, moderngl.Framebuffer):
        colours = thing.color_attachments
        depth = depth or (colours == () and thing.depth_attachment is not None)
        attached = thing.depth_attachment if depth else colours[0] if colours else None
        if not isinstance(attached, moderngl.Texture):
            return framebuffers.inspect(device, thing.glo, depth=depth)
        return locate(device, attached)
    if isinstance(thing, moderngl.TextureArray):
        return textures.inspect(device, thing.glo, GL.TEXTURE_2D_ARRAY)
    if thing.samples:
        multisampled = textures.inspect(device, thing.glo, GL.TEXTURE_2D_MULTISAMPLE)
        return framebuffers.of_texture(device, multisampled)
    return textures.inspect(device, thing.glo, GL.TEXTURE_2D)


def to_host_array(thing: Any) -> np.ndarray:
    if isinstance(thing, str | os.PathLike):
        return read_picture(thing)
    if isinstance(thing, checks.loaded("PIL.Image", "Image")):
        return image_to_array(thing)
    if not _is_array(thing):
        raise BadTypeError(
            f"Got {type(thing).__name__}; expected a moderngl Texture, TextureArray or "
            "Framebuffer, a tensor, an array, a Pillow image, a path or a tb.Yuv frame. For a GL "
            "texture name, use tb.wrap_texture()."
        )
    return intake.as_host_array(thing)


@functools.lru_cache(256)
def _gl_pixels(
    storage: str, size: tuple[int, int], layers: int, format: Format, copy: bool
) -> Pixels:
    element, copied_channels = Element.of_format(format), format.in_memory.channels if copy else 0
    return Pixels(
        storage, size, layers, format.channels, element, True, format.srgb, copied_channels
    )


def _worth_copying(device: Device, size: tuple[int, int], format: Format) -> bool:
    """Say whether shaders should read a copy in a buffer; see copies.py."""
    return (
        device.tuning.software
        and size[0] * size[1] >= _LEAST_COPIED_PIXELS
        and format.is_plain
        and format.in_memory.channels * format.bits < 8 * TEXEL_BYTES
        and textures.can_download_boxes(device)
    )


def _bind_picture(device: Device, place: Texture | Surface, copy: Copy | None) -> None:
    if copy is None:
        assert isinstance(place, Texture)
        textures.bind_for_reading(device, 0, place)
        return
    buffer, box = scratch_buffer(device, "source", copy.nbytes), (copy.columns, copy.rows)
    if isinstance(place, Texture):
        textures.download(device, place, buffer, copy.row_length, box)
    else:
        framebuffers.download(device, place, buffer, copy.row_length, box)
    buffer.bind_texels(0)


def _of_texture(device: Device, texture: Texture) -> Source:
    flat, swizzled = texture.target == GL.TEXTURE_2D, textures.swizzled_channels(device, texture)
    copy = flat and not swizzled and _worth_copying(device, texture.size, texture.format)
    storage = "TEXTURE" if flat else "TEXTURE_ARRAY"
    pixels = _gl_pixels(storage, texture.size, texture.layers, texture.format, copy)
    pixels = pixels._replace(channels=swizzled) if swizzled else pixels
    return Source(pixels, lambda copy: _bind_picture(device, texture, copy), texture)


def _of_surface(device: Device, surface: Surface) -> Source:
    copy = _worth_copying(device, surface.size, surface.format)
    resolved = functools.cache(lambda: framebuffers.resolve(device, "source", surface, filled=True))
    pixels = _gl_pixels("TEXTURE", surface.size, 1, surface.format, copy)

    def bind(copy: Copy | None) -> None:
        _bind_picture(device, surface if copy and surface.readable else resolved(), copy)

    return Source(pixels, bind)


@functools.lru_cache(256)
def _buffer_pixels(shape: tuple[int, ...], layout: str, dtype: np.dtype) -> Pixels:
    count, height, width, channels = picture_shape(shape, layout)
    if 0 in (height, width, channels):
        raise BadValueError(f"The shape is {tuple(shape)}, so the picture has no pixels.")
    storage = "PLANAR" if layout == "NCHW" and channels > 1 else "INTERLEAVED"
    element, read_as = Element.of_tensor(dtype), f" (shape {tuple(shape)} as {layout})"
    return Pixels(storage, (width, height), count, channels, element, read_as=read_as)


def _of_tensor(device: Device, tensor: Tensor) -> Source:
    pixels = _buffer_pixels(tensor.shape, tensor.layout, tensor.dtype)
    held = tensor._read_on(device)  # now, since finding room for it may free the working memory
    return Source(pixels, lambda _: held.bind_texels(0), tensor=tensor, buffer=held.name)


def _upload(device: Device, parts: list[np.ndarray], offsets: list[int]) -> None:
    buffer = scratch_buffer(device, "source", offsets[-1] + parts[-1].nbytes)
    for part, offset in zip(parts, offsets, strict=True):
        buffer.write(np.ascontiguousarray(part), offset)
    buffer.bind_texels(0)


def _of_array(device: Device, array: np.ndarray, layout: str) -> Source:
    check_size(array.nbytes, "The array")
    pixels = _buffer_pixels(array.shape, layout, array.dtype)
    width, height = pixels.size
    in_rows = pixels.storage == "INTERLEAVED" and pixels.layers == 1
    if device.tuning.software and in_rows and width * height >= _LEAST_COPIED_PIXELS:
        pixels = pixels._replace(copied_channels=pixels.channels)
        array = array.reshape(height, width, -1)

    def bind(copy: Copy | None) -> None:
        _upload(device, [array[copy.rows.start : copy.rows.stop] if copy else array], [0])

    return Source(pixels, bind)


def _of_yuv(device: Device, frame: Yuv) -> Source:
    offsets = np.cumsum([0] + [plane.size for plane in frame.planes]).tolist()
    check_size(offsets[-1], "The frame")
    u, v = min(1, len(frame.planes) - 1), len(frame.planes) - 1
    uniforms = {
        "sourceRowStride": frame.strides[0],
        "chromaFirst": (offsets[u], offsets[v]),
        "chromaRowStride": (frame.strides[u], frame.strides[v]),
        "yuvToRgb": frame.to_rgb_columns(),
        "lastTexel": (offsets[-1] - 1) // TEXEL_BYTES,
    }
    element = Element.of_tensor(np.dtype(np.uint8))
    pixels = Pixels(
        frame.format.upper(), frame.size, 1, 3, element, uniforms=tuple(uniforms.items())
    )
    return Source(pixels, lambda _: _upload(device, frame.planes, offsets[:-1]))
