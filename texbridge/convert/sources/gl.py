"""Textures and framebuffers."""

import functools
import itertools
from typing import Any

import moderngl

from texbridge.convert.plan import units
from texbridge.convert.plan.elements import Element
from texbridge.convert.plan.passes import SourcePart
from texbridge.convert.plan.spec import Pixels
from texbridge.convert.sources.base import Source, is_worth_copying
from texbridge.errors import BadIndexError, BadValueError
from texbridge.gl import constants as GL
from texbridge.gl import framebuffers, textures
from texbridge.gl.buffer import TEXEL_BYTES
from texbridge.gl.context import device_of
from texbridge.gl.device import Device
from texbridge.gl.formats import Format
from texbridge.gl.framebuffers import Surface
from texbridge.gl.scratch import scratch_buffer
from texbridge.gl.textures import Texture

GL_OBJECTS = (moderngl.Texture, moderngl.TextureArray, moderngl.Framebuffer)


def locate(
    device: Device, thing: Any, *, depth: bool = False, attachment: int | None = None
) -> Texture | Surface:
    """Return where a moderngl object keeps its picture: a plain texture if there is one."""
    if (owner := device_of(thing)) is not device:
        owner.require_same(device)
    if isinstance(thing, moderngl.Texture):
        if not thing.samples:
            return textures.inspect(device, thing.glo, GL.TEXTURE_2D)
        multisampled = textures.inspect(device, thing.glo, GL.TEXTURE_2D_MULTISAMPLE)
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
            f"attachment is {attachment}, but the framebuffer has {count} colour attachments."
        )


@functools.lru_cache(256)
def _pixels(
    size: tuple[int, int], layers: int | None, format: Format, swizzled: int | None, copies: bool
) -> Pixels:
    stride = format.in_memory.channels
    # A copy ignores the swizzle, and gains nothing where one pixel fills a buffer's texel.
    is_small = stride * format.bits < 8 * TEXEL_BYTES
    return Pixels(
        "texture" if layers is None else "texture array",
        size,
        layers or 1,
        swizzled or format.channels,
        Element.of_format(format),
        from_gl=True,
        srgb=format.srgb,
        stride=stride,
        is_copied=copies and format.is_plain and is_small and layers is None and not swizzled,
    )


def _copies(device: Device, size: tuple[int, int]) -> bool:
    return is_worth_copying(device, size) and textures.can_download_boxes(device)


def _bind(device: Device, place: Texture | Surface, part: SourcePart) -> None:
    copy = part.copy
    if copy is None:
        assert isinstance(place, Texture)
        textures.bind_for_reading(device, units.SOURCE, place)
        return
    buffer, box = scratch_buffer(device, "source", copy.capacity), (copy.columns, copy.rows)
    if isinstance(place, Texture):
        textures.download(device, place, buffer, copy.row_length, box)
    else:
        framebuffers.download(device, place, buffer, copy.row_length, box)
    buffer.bind_texels(units.SOURCE)


class TextureSource(Source):
    __slots__ = ("texture", "texture_name")

    def __init__(self, device: Device, texture: Texture) -> None:
        self.device, self.texture, self.texture_name = device, texture, texture.name
        self.pixels = _pixels(
            texture.size,
            None if texture.target == GL.TEXTURE_2D else texture.layers,
            texture.format,
            textures.swizzled_channels(device, texture),
            _copies(device, texture.size),
        )

    def bind(self, part: SourcePart) -> None:
        _bind(self.device, self.texture, part)


class TextureList(Source):
    """2D textures of one size and format. A dispatch reads as many as there are texture units."""

    __slots__ = ("_textures",)

    is_list = True

    def __init__(self, sources: list[TextureSource]) -> None:
        self.device, self._textures = sources[0].device, [each.texture for each in sources]
        self.pixels = sources[0].pixels._replace(layers=len(sources))

    def bind(self, part: SourcePart) -> None:
        assert part.items is not None
        chosen = self._textures[part.items.start : part.items.stop]
        textures.bind_for_reading(self.device, units.SOURCE_LIST, *chosen)


def gather_textures(sources: list[Source]) -> list[Source]:
    """Put a TextureList in the place of each run of textures that are alike."""

    def kind(source: Source) -> object:
        pixels = source.pixels
        is_plain = type(source) is TextureSource and pixels.storage == "texture"
        return pixels if is_plain and not pixels.is_copied else source

    runs: list[Any] = [list(run) for _, run in itertools.groupby(sources, kind)]
    return [TextureList(run) if len(run) > 1 else run[0] for run in runs]


class SurfaceSource(Source):
    """A picture that shaders cannot read. It is resolved into a texture when it is first bound."""

    __slots__ = ("_resolved", "_surface")

    def __init__(self, device: Device, surface: Surface) -> None:
        if 0 in surface.size:
            raise BadValueError("The window has no pixels. Is it minimised?")
        self.device, self._surface = device, surface
        self._resolved: Texture | None = None
        copies = _copies(device, surface.size)
        self.pixels = _pixels(surface.size, None, surface.format, None, copies)

    def bind(self, part: SourcePart) -> None:
        if part.copy and self._surface.readable:
            _bind(self.device, self._surface, part)
            return
        if self._resolved is None:
            self._resolved = framebuffers.resolve(self.device, "source", self._surface, filled=True)
        _bind(self.device, self._resolved, part)
