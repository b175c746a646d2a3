"""Pictures that a shader cannot reach: renderbuffers, multisampled textures and windows.

They are copied to and from a plain texture. Call inside the guard.
"""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from ctypes import c_uint
from typing import Any, NamedTuple

from texbridge.errors import BadValueError, StateError
from texbridge.gl import api, formats, native, textures
from texbridge.gl import constants as GL
from texbridge.gl.buffer import Buffer
from texbridge.gl.device import Device
from texbridge.gl.formats import Format
from texbridge.gl.textures import Texture

_CHANNEL_SIZES, _DEPTH_SIZE, _STENCIL_SIZE = (
    (
        GL.FRAMEBUFFER_ATTACHMENT_RED_SIZE,
        GL.FRAMEBUFFER_ATTACHMENT_GREEN_SIZE,
        GL.FRAMEBUFFER_ATTACHMENT_BLUE_SIZE,
        GL.FRAMEBUFFER_ATTACHMENT_ALPHA_SIZE,
    ),
    GL.FRAMEBUFFER_ATTACHMENT_DEPTH_SIZE,
    GL.FRAMEBUFFER_ATTACHMENT_STENCIL_SIZE,
)
_RENDERBUFFER_FACTS = (
    GL.RENDERBUFFER_WIDTH,
    GL.RENDERBUFFER_HEIGHT,
    GL.RENDERBUFFER_INTERNAL_FORMAT,
)  # width, height and internal format
_TEXTURE_FACTS = (textures.WIDTH, textures.HEIGHT, textures.INTERNAL_FORMAT)
_SRGB_FORMATS = (formats.FORMATS["srgb8"].internal, formats.FORMATS["srgb8_alpha8"].internal)
# A window's format is 0 here. For these, the stand-in's format follows from the bits.
_UNSIZED_FORMATS = (
    0,
    3,
    4,
    GL.DEPTH_COMPONENT,
    GL.RED,
    GL.RGB,
    GL.RGBA,
    GL.RG,
    GL.DEPTH_STENCIL,
    GL.SRGB,
    GL.SRGB_ALPHA,
)
# By the bits of depth: without stencil, and with it.
_DEPTH_FORMATS = {
    16: (GL.DEPTH_COMPONENT16,) * 2,
    24: (GL.DEPTH_COMPONENT24, GL.DEPTH24_STENCIL8),
    32: (GL.DEPTH_COMPONENT32,) * 2,
    "float": (GL.DEPTH_COMPONENT32F, GL.DEPTH32F_STENCIL8),
}
_PACKED_FORMATS = {5: GL.RGB565, 10: GL.RGB10_A2}  # by the bits of red


class Surface(NamedTuple):
    """One attachment of a framebuffer, or a multisampled texture."""

    framebuffer: int
    attachment: int
    size: tuple[int, int]
    format: Format
    texture: int = 0
    corner: tuple[int, int] = (0, 0)  # of a part of it, from the bottom left
    readable: bool = False  # by `download`: not multisampled, and safe from the host's read clamp


def of_texture(device: Device, texture: Texture, role: str = "multisampled") -> Surface:
    """Return a texture as a surface. The two ends of a copy need different roles."""
    gl = device.gl
    framebuffer = device.cached(("framebuffer", role), lambda _: gl.ask(gl.GenFramebuffers, 1))
    attachment = GL.DEPTH_ATTACHMENT if texture.format.depth else GL.COLOR_ATTACHMENT0
    return Surface(framebuffer, attachment, texture.size, texture.format, texture.name)


def current(device: Device) -> Surface:
    """Return what the host's drawing goes to."""
    name, drawn = map(device.gl.integer, (GL.DRAW_FRAMEBUFFER_BINDING, GL.DRAW_BUFFER0))
    return inspect(device, name, colour=drawn or GL.COLOR_ATTACHMENT0)


def inspect(
    device: Device, name: int, *, depth: bool = False, colour: int = GL.COLOR_ATTACHMENT0
) -> Surface:
    """Ask GL about one of a framebuffer's colour attachments, or about its depth."""
    gl = device.gl
    if name and not gl.IsFramebuffer(name):
        raise StateError(f"GL framebuffer {name} does not exist in this context. Was it deleted?")
    device.guard.bind_framebuffer(GL.DRAW_FRAMEBUFFER, name)
    if gl.CheckFramebufferStatus(GL.DRAW_FRAMEBUFFER) != GL.FRAMEBUFFER_COMPLETE:
        raise BadValueError(
            f"Framebuffer {name} is incomplete. Give it attachments."
            if name
            else "This context has no window. Bind a framebuffer, or use a texture."
        )
    if name:
        attachment = GL.DEPTH_ATTACHMENT if depth else colour
    else:
        colour = GL.BACK_LEFT if gl.integer(GL.DOUBLEBUFFER) else GL.FRONT_LEFT
        attachment = GL.DEPTH if depth else colour

    def ask(fact: int) -> int:
        return gl.ask(gl.GetFramebufferAttachmentParameteriv, GL.DRAW_FRAMEBUFFER, attachment, fact)

    if not ask(GL.FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE):
        raise BadValueError(f"The framebuffer has no {'depth' if depth else 'colour'} attachment.")
    if not name:
        (width, height), internal = native.surface_size(), 0
    elif ask(GL.FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE) == GL.RENDERBUFFER:
        device.guard.bind_renderbuffer(ask(GL.FRAMEBUFFER_ATTACHMENT_OBJECT_NAME))
        get = gl.GetRenderbufferParameteriv
        width, height, internal = (gl.ask(get, GL.RENDERBUFFER, f) for f in _RENDERBUFFER_FACTS)
    else:
        target = GL.TEXTURE_2D_MULTISAMPLE if gl.integer(GL.SAMPLES) else GL.TEXTURE_2D
        bind_checked(device, ask(GL.FRAMEBUFFER_ATTACHMENT_OBJECT_NAME), target)
        get, level = gl.GetTexLevelParameteriv, ask(GL.FRAMEBUFFER_ATTACHMENT_TEXTURE_LEVEL)
        width, height, internal = (gl.ask(get, target, level, fact) for fact in _TEXTURE_FACTS)

    if depth:
        if internal in _UNSIZED_FORMATS:
            bits = (
                "float"
                if ask(GL.FRAMEBUFFER_ATTACHMENT_COMPONENT_TYPE) == GL.FLOAT
                else ask(_DEPTH_SIZE)
            )
            internal = _DEPTH_FORMATS[bits][ask(_STENCIL_SIZE) > 0]
        found = formats.depth_format(internal)
    else:
        sizes = [ask(size) for size in _CHANNEL_SIZES]
        found = formats.from_sizes(
            sizes,
            ask(GL.FRAMEBUFFER_ATTACHMENT_COMPONENT_TYPE),
            internal,
            internal in _SRGB_FORMATS,
        )
        if internal in _UNSIZED_FORMATS:
            plain = found.plain(found.channels)
            found = plain._replace(internal=_PACKED_FORMATS.get(sizes[0], plain.internal))
    readable = found.kind == "unorm" and not gl.integer(GL.SAMPLES)
    return Surface(name, attachment, (width, height), found, readable=readable)


def bind_checked(device: Device, name: int, target: int) -> None:
    """Bind a foreign texture whose kind is not known. GL 4.3 can tell only by failing."""
    device.gl.take_error()
    device.guard.bind_texture(api.SPARE_UNIT, target, name)
    if device.gl.take_error():
        raise BadValueError(
            f"GL texture {name} is not an ordinary 2D texture. Copy the picture into one first."
        )


@contextmanager
def _selected(device: Device, target: int, surface: Surface) -> Iterator[None]:
    """Bind one attachment alone. The choice is the framebuffer's own state, so it is put back."""
    gl = device.gl
    device.guard.bind_framebuffer(target, surface.framebuffer)
    if surface.texture:
        gl.FramebufferTexture(target, surface.attachment, surface.texture, 0)
    colour = 0 if surface.format.depth else surface.attachment
    if target == GL.READ_FRAMEBUFFER:
        old = [gl.integer(GL.READ_BUFFER)]
    elif surface.framebuffer:
        old = [gl.integer(GL.DRAW_BUFFER0 + n) for n in range(gl.integer(GL.MAX_DRAW_BUFFERS))]
    else:
        old = []  # a window draws where the host says

    def choose(buffers: list[int]) -> None:
        if target == GL.READ_FRAMEBUFFER:
            gl.ReadBuffer(buffers[0])
        elif old:
            gl.DrawBuffers(len(buffers), (c_uint * len(buffers))(*buffers))

    choose([colour])
    try:
        yield
    finally:
        choose(old)
        if surface.texture:
            gl.FramebufferTexture(target, surface.attachment, 0, 0)


def _blit(device: Device, source: Surface, target: Surface) -> None:
    state = device.guard
    state.disable_scissor()
    state.disable(GL.FRAMEBUFFER_SRGB)
    state.disable(GL.RASTERIZER_DISCARD)
    width, height = source.size
    boxes = [(x, y, x + width, y + height) for x, y in (source.corner, target.corner)]
    device.barrier()
    with (
        _selected(device, GL.READ_FRAMEBUFFER, source),
        _selected(device, GL.DRAW_FRAMEBUFFER, target),
    ):
        what = GL.DEPTH_BUFFER_BIT if source.format.depth else GL.COLOR_BUFFER_BIT
        # Drivers differ in the copies that they refuse, so the first of each kind is checked.
        tried = device.cached("blits", lambda _: set[Any]())
        kind = (source[:2], source.format, target[:2])
        with nullcontext() if kind in tried else device.allocating("a copy of a framebuffer"):
            device.gl.BlitFramebuffer(*boxes[0], *boxes[1], what, GL.NEAREST)
        tried.add(kind)


def download(
    device: Device, surface: Surface, into: Buffer, row_length: int, box: tuple[range, range]
) -> None:
    """Copy some columns and rows of a `readable` surface into a buffer on the GPU."""
    (x, y), form = box, surface.format.in_memory.pixel_transfer
    device.guard.disable(GL.FRAMEBUFFER_SRGB)
    device.guard.pack_into(into.name, row_length)
    device.barrier()
    with _selected(device, GL.READ_FRAMEBUFFER, surface):
        device.gl.ReadPixels(x.start, y.start, len(x), len(y), *form, None)


def resolve(device: Device, purpose: str, surface: Surface, *, filled: bool) -> Texture:
    """Return a plain texture like the surface; if `filled`, with its pixels, samples averaged."""
    texture = textures.scratch_texture(device, purpose, surface.size, surface.format)
    if filled:
        _blit(device, surface, of_texture(device, texture, "stand-in"))
    return texture


def replace(device: Device, surface: Surface, texture: Texture) -> None:
    """Copy a stand-in's pixels to its surface."""
    _blit(device, of_texture(device, texture, "stand-in"), surface)
