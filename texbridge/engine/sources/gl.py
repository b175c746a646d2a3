"""Textures and framebuffers."""

import itertools
from typing import Any, NamedTuple

import moderngl

from texbridge.engine import units
from texbridge.engine.elements import Element
from texbridge.engine.pixels import Pixels
from texbridge.engine.plan.passes import SourcePart
from texbridge.engine.software.copies import with_copies
from texbridge.engine.sources.base import Reader
from texbridge.engine.spec import Hardware
from texbridge.errors import BadIndexError, BadValueError
from texbridge.gl import constants as GL
from texbridge.gl import framebuffers, textures, transfer
from texbridge.gl.context import device_of
from texbridge.gl.device import Device
from texbridge.gl.formats import Format
from texbridge.gl.framebuffers import Surface
from texbridge.gl.textures import Texture
from texbridge.gl.wrappers import name_and_samples

Viewport = tuple[int, int, int, int]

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


class TextureKind(NamedTuple):
    target: int
    size: tuple[int, int]
    items: int
    format: Format
    swizzled: int | None
    alpha: str | None = None
    corner: tuple[int, int] = (0, 0)
    is_list: bool = False

    def pixels(self, hardware: Hardware) -> Pixels:
        format = self.format
        pixels = Pixels(
            "texture" if self.target == GL.TEXTURE_2D else "texture array",
            self.size,
            self.items,
            self.swizzled or format.channels,
            Element.of_format(format),
            from_gl=True,
            srgb=format.srgb,
            stride=format.in_memory.channels,
            is_list=self.is_list,
            corner=self.corner,
            alpha=self.alpha,
        )
        # A copy would ignore the swizzle.
        return pixels if self.swizzled else with_copies(pixels, hardware, format)


def _inside(viewport: Viewport, size: tuple[int, int]) -> tuple[tuple[int, int], tuple[int, int]]:
    """Return a viewport's corner and size."""
    x, y, width, height = viewport
    if min(x, y) < 0 or x + width > size[0] or y + height > size[1]:
        raise BadValueError(f"viewport is {viewport}, but the source is only {size[0]}×{size[1]}.")
    return (x, y), (width, height)


class TextureReader(Reader):
    def __init__(
        self,
        device: Device,
        texture: Texture,
        alpha: str | None = None,
        viewport: Viewport | None = None,
    ) -> None:
        self._device, self.texture = device, texture
        self.texture_name, target, size, self.items, format, swizzled, _ = texture
        corner, size = _inside(viewport, size) if viewport else ((0, 0), size)
        self.kind: TextureKind = TextureKind(
            target, size, self.items, format, swizzled, alpha, corner
        )

    def bind(self, part: SourcePart) -> None:
        if part.copy is None:
            textures.bind_for_reading(self._device, units.SOURCE, self.texture)
        else:
            part.copy.bind_picture(self._device, self.texture, self.kind.corner)


class TextureList(Reader):
    """2D textures of one size and format. A dispatch reads as many as there are texture units."""

    def __init__(self, device: Device, first: TextureReader, alike: list[Texture]) -> None:
        self._device, self._textures, self.items, self.facts = (
            device,
            alike,
            len(alike),
            first.facts,
        )
        self.kind = first.kind._replace(items=len(alike), is_list=True)

    def bind(self, part: SourcePart) -> None:
        assert part.items is not None
        chosen = self._textures[part.items.start : part.items.stop]
        textures.bind_for_reading(self._device, units.SOURCE_LIST, *chosen)


def gather_textures(
    device: Device, found: list[Reader | Texture], hardware: Hardware
) -> list[Reader]:
    """Turn each run of textures that are alike into one source, and leave other sources be."""

    def reader_of(each: Any) -> Any:
        return TextureReader(device, each) if type(each) is Texture else each

    readers: list[Reader] = []
    run: Any
    for _, run in itertools.groupby(found, _likeness):
        run = list(run)
        first = reader_of(run[0])
        pixels = first.kind.pixels(hardware) if len(run) > 1 else None
        if pixels and pixels.storage == "texture" and not pixels.is_copied:
            alike = run if type(run[0]) is Texture else [each.texture for each in run]
            readers.append(TextureList(device, first, alike))
        else:
            readers += [first, *map(reader_of, run[1:])]
    return readers


def _likeness(each: Any) -> object:
    if type(each) is Texture:
        return each[1:]
    return (each.kind, each.facts) if type(each) is TextureReader else object()


class SurfaceReader(Reader):
    """A picture that shaders cannot read. It is resolved into a texture when it is first bound."""

    def __init__(self, device: Device, surface: Surface, viewport: Viewport | None) -> None:
        if 0 in surface.size:
            raise BadValueError("The window has no pixels. Is it minimised?")
        if viewport:
            corner, size = _inside(viewport, surface.size)
            surface = surface._replace(size=size, corner=corner)
        self._device, self._surface = device, surface
        self._resolved: Texture | None = None
        self.kind = TextureKind(GL.TEXTURE_2D, surface.size, 1, surface.format, None)

    def bind(self, part: SourcePart) -> None:
        if part.copy and self._surface.readable:
            part.copy.bind_picture(self._device, self._surface, (0, 0))
            return
        if self._resolved is None:
            self._resolved = framebuffers.resolve(
                self._device, "source", self._surface, filled=True
            )
        if part.copy:
            part.copy.bind_picture(self._device, self._resolved, (0, 0))
        else:
            textures.bind_for_reading(self._device, units.SOURCE, self._resolved)
