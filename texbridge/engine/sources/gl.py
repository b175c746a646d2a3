"""Textures and framebuffers."""

import functools
import itertools
from typing import Any

import moderngl

from texbridge.engine import units
from texbridge.engine.elements import Element
from texbridge.engine.plan.passes import Copy, SourcePart
from texbridge.engine.sources.base import Source, is_worth_copying
from texbridge.engine.spec import Pixels
from texbridge.errors import BadIndexError, BadValueError
from texbridge.gl import constants as GL
from texbridge.gl import framebuffers, textures, transfer
from texbridge.gl.buffer import TEXEL_BYTES
from texbridge.gl.context import device_of
from texbridge.gl.device import Device
from texbridge.gl.framebuffers import Surface
from texbridge.gl.scratch import scratch_buffer
from texbridge.gl.textures import Texture
from texbridge.gl.tuning import Tuning
from texbridge.gl.wrappers import name_and_samples

GL_OBJECTS = (moderngl.Texture, moderngl.TextureArray, moderngl.Framebuffer)


def locate(
    device: Device,
    thing: Any,
    is_read: bool = False,
    depth: bool = False,
    attachment: int | None = None,
) -> Texture | Surface:
    """Return where a moderngl object keeps its picture: a plain texture if there is one.

    A texture that is only read may be a copy, brought over from the headless context.
    """
    if device_of(thing) is not device:
        if not is_read:
            device_of(thing).require_same(device)
        thing = transfer.bring(device, thing)
    if isinstance(thing, moderngl.Texture):
        name, samples = name_and_samples(thing)
        if not samples:
            return textures.inspect(device, name, GL.TEXTURE_2D)
        multisampled = textures.inspect(device, name, GL.TEXTURE_2D_MULTISAMPLE)
        return framebuffers.of_texture(device, multisampled)
    if isinstance(thing, moderngl.TextureArray):
        return textures.inspect(device, thing.glo, GL.TEXTURE_2D_ARRAY)
    colours = thing.color_attachments  # None for a framebuffer that moderngl did not make.
    if attachment is not None:
        _check_attachment(device, thing, attachment, depth)
    depth = depth or (colours == () and thing.depth_attachment is not None)
    attached = thing.depth_attachment if depth else colours[attachment or 0] if colours else None
    if isinstance(attached, moderngl.Texture):
        return locate(device, attached)
    if not attachment:
        return framebuffers.inspect(device, thing.glo, depth=depth)
    return framebuffers.inspect(device, thing.glo, colour=GL.COLOR_ATTACHMENT0 + attachment)


def _check_attachment(device: Device, framebuffer: Any, attachment: int, depth: bool) -> None:
    if depth:
        raise BadValueError("attachment= names a colour attachment, so depth= cannot apply to it.")
    if framebuffer.color_attachments is not None:
        count = len(framebuffer.color_attachments)
    else:
        count = device.gl.integer(GL.MAX_COLOR_ATTACHMENTS) if framebuffer.glo else 1
    if not 0 <= attachment < count:
        raise BadIndexError(
            f"attachment is {attachment}, but the framebuffer has {count} (numbered from 0)."
        )


@functools.lru_cache(256)
def _pixels(description: tuple[Any, ...], tuning: Tuning, downloads_boxes: bool) -> Pixels:
    """`description` is a Texture without its name."""
    target, size, layers, format, swizzled, _ = description
    stride, is_flat = format.in_memory.channels, target == GL.TEXTURE_2D
    # A copy ignores the swizzle, and gains nothing where one pixel fills a buffer's texel.
    gains = format.is_plain and stride * format.bits < 8 * TEXEL_BYTES and is_flat and not swizzled
    return Pixels(
        "texture" if is_flat else "texture array",
        size,
        layers,
        swizzled or format.channels,
        Element.of_format(format),
        from_gl=True,
        srgb=format.srgb,
        stride=stride,
        is_copied=gains and downloads_boxes and is_worth_copying(tuning, size),
    )


def _bind_copy(device: Device, place: Texture | Surface, copy: Copy) -> None:
    buffer, box = scratch_buffer(device, "source", copy.capacity), (copy.columns, copy.rows)
    if isinstance(place, Texture):
        textures.download(device, place, buffer, copy.row_length, box)
    else:
        framebuffers.download(device, place, buffer, copy.row_length, box)
    buffer.bind_texels(units.SOURCE)


class TextureSource(Source):
    __slots__ = ("texture", "texture_name")

    def __init__(self, device: Device, texture: Texture) -> None:
        self.device, self.texture, self.texture_name = device, texture, texture[0]
        self.pixels = _pixels(texture[1:], device.tuning, textures.can_download_boxes(device))

    def bind(self, part: SourcePart) -> None:
        if part.copy is None:
            textures.bind_for_reading(self.device, units.SOURCE, self.texture)
        else:
            _bind_copy(self.device, self.texture, part.copy)


class TextureList(Source):
    """2D textures of one size and format. A dispatch reads as many as there are texture units."""

    __slots__ = ("_textures",)

    is_list = True

    def __init__(self, device: Device, alike: list[Texture], pixels: Pixels) -> None:
        self.device, self._textures = device, alike
        self.pixels = pixels._replace(layers=len(alike))

    def bind(self, part: SourcePart) -> None:
        assert part.items is not None
        chosen = self._textures[part.items.start : part.items.stop]
        textures.bind_for_reading(self.device, units.SOURCE_LIST, *chosen)


def gather_textures(device: Device, found: list[Source | Texture]) -> list[Source]:
    """Turn each run of textures that are alike into one source, and leave other sources be."""
    sources: list[Source] = []
    run: Any
    for _, run in itertools.groupby(found, lambda x: x[1:] if type(x) is Texture else x):
        run = list(run)
        first = TextureSource(device, run[0]) if type(run[0]) is Texture else run[0]
        if len(run) > 1 and first.pixels.storage == "texture" and not first.pixels.is_copied:
            sources.append(TextureList(device, run, first.pixels))
        else:
            sources += [first, *(TextureSource(device, each) for each in run[1:])]
    return sources


class SurfaceSource(Source):
    """A picture that shaders cannot read. It is resolved into a texture when it is first bound."""

    __slots__ = ("_resolved", "_surface")

    def __init__(self, device: Device, surface: Surface) -> None:
        if 0 in surface.size:
            raise BadValueError("The window has no pixels. Is it minimised?")
        self.device, self._surface = device, surface
        self._resolved: Texture | None = None
        description = GL.TEXTURE_2D, surface.size, 1, surface.format, None, None
        self.pixels = _pixels(description, device.tuning, textures.can_download_boxes(device))

    def bind(self, part: SourcePart) -> None:
        if part.copy and self._surface.readable:
            _bind_copy(self.device, self._surface, part.copy)
            return
        if self._resolved is None:
            self._resolved = framebuffers.resolve(self.device, "source", self._surface, filled=True)
        if part.copy:
            _bind_copy(self.device, self._resolved, part.copy)
        else:
            textures.bind_for_reading(self.device, units.SOURCE, self._resolved)
