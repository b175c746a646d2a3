"""Pictures that a shader cannot reach: renderbuffers, multisampled textures and windows.

They are copied to and from a plain texture. For that we attach them to framebuffers of our own, so
the host's framebuffers never change. Call inside the guard.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from texbridge.errors import BadIndexError, BadValueError, StateError
from texbridge.gl import constants as GL
from texbridge.gl import formats, native, textures
from texbridge.gl.buffer import Buffer
from texbridge.gl.device import Device
from texbridge.gl.formats import Format
from texbridge.gl.textures import Texture

_CHANNEL_SIZES = (
    GL.FRAMEBUFFER_ATTACHMENT_RED_SIZE,
    GL.FRAMEBUFFER_ATTACHMENT_GREEN_SIZE,
    GL.FRAMEBUFFER_ATTACHMENT_BLUE_SIZE,
    GL.FRAMEBUFFER_ATTACHMENT_ALPHA_SIZE,
)
_SRGB_FORMATS = {GL.SRGB8, GL.SRGB8_ALPHA8}
# These internal formats leave the bits to the driver. 3 and 4 are GL 1.0's RGB and RGBA, and 0
# stands for a window, which has no internal format.
_UNSIZED_COLOUR = {0, 3, 4, GL.RED, GL.RG, GL.RGB, GL.RGBA, GL.SRGB, GL.SRGB_ALPHA}
_UNSIZED = _UNSIZED_COLOUR | {GL.DEPTH_COMPONENT, GL.DEPTH_STENCIL}
_PACKED_BY_RED_BITS = {5: GL.RGB565, 10: GL.RGB10_A2}
_DEPTH_BY_BITS = {16: GL.DEPTH_COMPONENT16, 24: GL.DEPTH_COMPONENT24, 32: GL.DEPTH_COMPONENT32}
_WITH_STENCIL = {
    GL.DEPTH_COMPONENT24: GL.DEPTH24_STENCIL8,
    GL.DEPTH_COMPONENT32F: GL.DEPTH32F_STENCIL8,
}
# Qt gives a widget's context an unseen surface of this size, and draws into a framebuffer.
_PLACEHOLDER_SIZE = 1, 1


class Surface(NamedTuple):
    """A renderbuffer, one level of a texture, or, with neither of these, a buffer of the window."""

    attachment: int
    size: tuple[int, int]
    format: Format
    texture: int = 0
    level: int = 0
    renderbuffer: int = 0
    multisampled: bool = False
    corner: tuple[int, int] = (0, 0)  # where a part of the surface starts, from the bottom left

    @property
    def is_window(self) -> bool:
        return not (self.texture or self.renderbuffer)

    @property
    def readable(self) -> bool:
        """Whether `download` can read it. The host may have GL clamp other kinds of values."""
        return self.format.kind == "unorm" and not self.multisampled


# Describing


def of_texture(device: Device, texture: Texture) -> Surface:
    """Return a texture as a surface."""
    attachment = GL.DEPTH_ATTACHMENT if texture.format.depth else GL.COLOR_ATTACHMENT0
    multisampled = texture.target == GL.TEXTURE_2D_MULTISAMPLE
    surface = Surface(attachment, texture.size, texture.format, texture.name, 0, 0, multisampled)
    if texture.format.internal not in _UNSIZED:
        return surface
    # Its copy needs the format that the driver chose, which is worked out for attachments.
    ours = _framebuffer_for(device, GL.READ_FRAMEBUFFER, surface)
    return _of_attachment(device, ours, attachment)


def current(device: Device) -> Surface:
    """Return what the host's drawing goes to."""
    if name := device.gl.integer(GL.DRAW_FRAMEBUFFER_BINDING):
        return _of_attachment(device, name, _drawn_attachment(device))
    return _of_window(device, depth=False)


def inspect(
    device: Device, name: int, *, depth: bool = False, colour: int = GL.COLOR_ATTACHMENT0
) -> Surface:
    """Ask GL about one of a framebuffer's colour attachments, or about its depth.

    Framebuffer 0, moderngl's `ctx.screen`, stands for whatever the toolkit shows.
    """
    gl, index = device.gl, colour - GL.COLOR_ATTACHMENT0
    if not name:
        name = _screen_framebuffer(device)
        if not name and index:
            raise BadIndexError(f"A window has no colour attachment {index}. Leave that out.")
        if not name:
            return _of_window(device, depth)
        colour = colour if index else _drawn_attachment(device)
    elif not gl.IsFramebuffer(name):
        raise StateError(device.lacks(f"framebuffer {name}"))
    if index and not 0 <= index < gl.integer(GL.MAX_COLOR_ATTACHMENTS):
        raise BadIndexError(f"The framebuffer has no colour attachment {index}.")
    return _of_attachment(device, name, GL.DEPTH_ATTACHMENT if depth else colour)


def _drawn_attachment(device: Device) -> int:
    return device.gl.integer(GL.DRAW_BUFFER0) or GL.COLOR_ATTACHMENT0


def _screen_framebuffer(device: Device) -> int:
    """Return the framebuffer that a toolkit has bound in the window's place, or 0.

    One that the user bound through moderngl is an offscreen pass, so it is not the screen.
    """
    bound = device.gl.integer(GL.DRAW_FRAMEBUFFER_BINDING)
    if not bound or not any(each.bound_by_user(bound) for each in device.contexts.values()):
        return bound
    if native.surface_size() == _PLACEHOLDER_SIZE:
        raise BadValueError(
            "This context has no window of its own, and one of your framebuffers is bound in place "
            "of the widget's. Bind the widget's again first, or pass it as "
            "ctx.detect_framebuffer(widget.defaultFramebufferObject())."
        )
    return 0


def _of_window(device: Device, depth: bool) -> Surface:
    gl = device.gl
    _bind_briefly(device, GL.DRAW_FRAMEBUFFER, 0)
    # Outside EGL, a headless context has a hidden window, which nobody would ever see.
    headless = device.ctx.screen is None
    if headless or gl.CheckFramebufferStatus(GL.DRAW_FRAMEBUFFER) != GL.FRAMEBUFFER_COMPLETE:
        raise BadValueError("This context has no window. Bind a framebuffer, or use a texture.")
    if depth:
        attachment = GL.DEPTH
    elif gl.integer(GL.DRAW_BUFFER0) in (GL.FRONT, GL.FRONT_LEFT) or not gl.integer(
        GL.DOUBLEBUFFER
    ):
        attachment = GL.FRONT_LEFT
    else:
        attachment = GL.BACK_LEFT
    cache, key = device.context.cache, ("window", depth)
    if key not in cache:  # Every surface that a context accepts has the same pixel format.
        ask_window = partial(gl.ask, gl.GetFramebufferAttachmentParameteriv, GL.DRAW_FRAMEBUFFER)
        ask = partial(ask_window, attachment)
        if not ask(GL.FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE):
            raise BadValueError(f"The window has no {'depth' if depth else 'colour'} attachment.")
        has_stencil = bool(
            ask_window(GL.STENCIL, GL.FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE)
            and ask_window(GL.STENCIL, GL.FRAMEBUFFER_ATTACHMENT_STENCIL_SIZE)
        )
        cache[key] = _ask_format(ask, 0, depth, has_stencil), gl.integer(GL.SAMPLES) > 0
    device.guard.undo_brief_changes()
    found, multisampled = cache[key]
    return Surface(attachment, native.surface_size(), found, 0, 0, 0, multisampled)


def _of_attachment(device: Device, framebuffer: int, attachment: int) -> Surface:
    gl, depth = device.gl, attachment == GL.DEPTH_ATTACHMENT
    if device.direct_state_access:
        ask = partial(gl.ask, gl.GetNamedFramebufferAttachmentParameteriv, framebuffer, attachment)
    else:
        _bind_briefly(device, GL.READ_FRAMEBUFFER, framebuffer)
        get = gl.GetFramebufferAttachmentParameteriv
        ask = partial(gl.ask, get, GL.READ_FRAMEBUFFER, attachment)
    kind = ask(GL.FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE)
    if not kind:
        what = "depth" if depth else "colour"
        index = "" if depth else f" {attachment - GL.COLOR_ATTACHMENT0}"
        raise BadValueError(f"The framebuffer has no {what} attachment{index}.")
    name = ask(GL.FRAMEBUFFER_ATTACHMENT_OBJECT_NAME)
    if kind == GL.RENDERBUFFER:
        texture, level, renderbuffer = 0, 0, name
        width, height, internal, samples = _ask_renderbuffer(device, name)
    else:
        texture, level, renderbuffer = name, ask(GL.FRAMEBUFFER_ATTACHMENT_TEXTURE_LEVEL), 0
        width, height, internal, samples = _ask_texture(device, name, level)
    if not width or not height:
        raise BadValueError(f"Framebuffer {framebuffer} is incomplete: its attachment is empty.")
    known = device.singletons[_sized_formats]
    found = known.get(internal) or _ask_format(ask, internal, depth, internal == GL.DEPTH_STENCIL)
    device.guard.undo_brief_changes()
    if internal not in _UNSIZED:
        known[internal] = found
    return Surface(attachment, (width, height), found, texture, level, renderbuffer, samples > 0)


def _sized_formats(_: Device) -> dict[int, Format]:
    return {}


def _ask_renderbuffer(device: Device, name: int) -> tuple[int, int, int, int]:
    """Return a renderbuffer's width, height, internal format and number of samples."""
    gl = device.gl
    if not gl.IsRenderbuffer(name):
        raise StateError("The framebuffer's renderbuffer was released. Create a new one.")
    if device.direct_state_access:
        get, subject = gl.GetNamedRenderbufferParameteriv, name
    else:
        device.guard.bind_renderbuffer(name)
        get, subject = gl.GetRenderbufferParameteriv, GL.RENDERBUFFER
    return (
        gl.ask(get, subject, GL.RENDERBUFFER_WIDTH),
        gl.ask(get, subject, GL.RENDERBUFFER_HEIGHT),
        gl.ask(get, subject, GL.RENDERBUFFER_INTERNAL_FORMAT),
        gl.ask(get, subject, GL.RENDERBUFFER_SAMPLES),
    )


def _ask_texture(device: Device, name: int, level: int) -> tuple[int, int, int, int]:
    """Return a texture level's width, height, internal format and whether it has samples."""
    gl = device.gl
    if not gl.IsTexture(name):
        raise StateError("The framebuffer's texture was released. Create a new one.")
    target = textures.target_of(device, name)
    if target == GL.TEXTURE_2D_ARRAY:
        raise textures.not_2d(name)
    ask = partial(gl.ask, gl.GetTexLevelParameteriv, target, level)  # It was left bound.
    return (
        ask(GL.TEXTURE_WIDTH),
        ask(GL.TEXTURE_HEIGHT),
        ask(GL.TEXTURE_INTERNAL_FORMAT),
        target == GL.TEXTURE_2D_MULTISAMPLE,
    )


def _ask_format(ask: Callable[[int], int], internal: int, depth: bool, has_stencil: bool) -> Format:
    """Describe an attachment, with an internal format that a texture can have."""
    component_type = ask(GL.FRAMEBUFFER_ATTACHMENT_COMPONENT_TYPE)
    if depth:
        if internal in _UNSIZED:  # A blit of depth needs the very same format at both ends.
            if component_type == GL.FLOAT:
                internal = GL.DEPTH_COMPONENT32F
            else:
                internal = _DEPTH_BY_BITS[ask(GL.FRAMEBUFFER_ATTACHMENT_DEPTH_SIZE)]
            if has_stencil:
                internal = _WITH_STENCIL.get(internal, internal)
        return formats.depth_format(internal)
    sizes = [ask(size) for size in _CHANNEL_SIZES]
    found = formats.from_sizes(sizes, component_type, internal, internal in _SRGB_FORMATS)
    if internal not in _UNSIZED:
        return found
    plain = found.plain(found.channels)
    return plain._replace(internal=_PACKED_BY_RED_BITS.get(sizes[0], plain.internal))


# Copying


def _bind_briefly(device: Device, target: int, name: int) -> None:
    """Bind until `undo_brief_changes`, so that `current` still finds the host's framebuffer."""
    gl = device.gl
    old = device.guard.bound_to(target)
    if old != name:
        device.guard.brief_changes.append(partial(gl.BindFramebuffer, target, old))
        gl.BindFramebuffer(target, name)


def _framebuffer_for(device: Device, target: int, surface: Surface) -> int:
    """Return a framebuffer that reads or draws the surface alone, until `undo_brief_changes`."""
    gl, undo = device.gl, device.guard.brief_changes
    if surface.is_window:
        if target == GL.READ_FRAMEBUFFER and not surface.format.depth:
            _bind_briefly(device, target, 0)
            if (old := gl.integer(GL.READ_BUFFER)) != surface.attachment:
                undo.append(partial(gl.ReadBuffer, old))
                gl.ReadBuffer(surface.attachment)
        return 0
    name: int | None = device.context.cache.get(target)
    if name is None:
        name = gl.ask(gl.GenFramebuffers, 1)
        _bind_briefly(device, target, name)  # A framebuffer exists only once it has been bound.
        device.context.cache[target] = name
    if device.direct_state_access:
        subject = name
        attach_texture = gl.NamedFramebufferTexture
        attach_renderbuffer = gl.NamedFramebufferRenderbuffer
    else:
        _bind_briefly(device, subject := target, name)
        attach_texture, attach_renderbuffer = gl.FramebufferTexture, gl.FramebufferRenderbuffer
    point = GL.DEPTH_ATTACHMENT if surface.format.depth else GL.COLOR_ATTACHMENT0
    # What stays attached would keep its memory after the host has deleted it.
    undo.append(partial(attach_texture, subject, point, 0, 0))
    if surface.texture:
        attach_texture(subject, point, surface.texture, surface.level)
    else:
        attach_renderbuffer(subject, point, GL.RENDERBUFFER, surface.renderbuffer)
    return name


def _switch_off(device: Device, switch: int) -> None:
    if device.gl.IsEnabled(switch):
        device.guard.disable(switch)


def blit(device: Device, source: Surface, target: Surface) -> None:
    gl = device.gl
    device.guard.disable_scissor()
    _switch_off(device, GL.FRAMEBUFFER_SRGB)
    _switch_off(device, GL.RASTERIZER_DISCARD)
    device.barrier(GL.FRAMEBUFFER_BARRIER_BIT)
    read = _framebuffer_for(device, GL.READ_FRAMEBUFFER, source)
    drawn = _framebuffer_for(device, GL.DRAW_FRAMEBUFFER, target)
    if device.direct_state_access:
        blit = partial(gl.BlitNamedFramebuffer, read, drawn)
    else:
        _bind_briefly(device, GL.READ_FRAMEBUFFER, read)
        _bind_briefly(device, GL.DRAW_FRAMEBUFFER, drawn)
        blit = partial(gl.BlitFramebuffer)
    (width, height), (x, y), (to_x, to_y) = source.size, source.corner, target.corner
    boxes = x, y, x + width, y + height, to_x, to_y, to_x + width, to_y + height
    what = GL.DEPTH_BUFFER_BIT if source.format.depth else GL.COLOR_BUFFER_BIT
    # Drivers differ in the copies that they refuse, so the first of each kind is checked.
    kind = source.format, source.multisampled, target.multisampled, read, drawn
    if kind in device.context.cache:
        blit(*boxes, what, GL.NEAREST)
    else:
        with device.allocating("a copy of a framebuffer"):
            blit(*boxes, what, GL.NEAREST)
        device.context.cache[kind] = True
    device.guard.undo_brief_changes()


def download(
    device: Device, surface: Surface, into: Buffer, row_length: int, box: tuple[range, range]
) -> None:
    """Copy some columns and rows of a `readable` surface into a buffer on the GPU."""
    (x, y), (left, bottom) = box, surface.corner
    _switch_off(device, GL.FRAMEBUFFER_SRGB)
    device.guard.pack_into(into.name, row_length)
    device.barrier(GL.FRAMEBUFFER_BARRIER_BIT | GL.PIXEL_BUFFER_BARRIER_BIT)
    read = _framebuffer_for(device, GL.READ_FRAMEBUFFER, surface)
    _bind_briefly(device, GL.READ_FRAMEBUFFER, read)
    form = surface.format.in_memory.pixel_transfer
    device.gl.ReadPixels(left + x.start, bottom + y.start, len(x), len(y), *form, None)
    device.guard.undo_brief_changes()


def resolve(device: Device, purpose: str, surface: Surface, *, filled: bool) -> Texture:
    """Return a plain texture like the surface; if `filled`, with its pixels, samples averaged."""
    texture = textures.scratch_texture(device, purpose, surface.size, surface.format)
    if filled:
        blit(device, surface, of_texture(device, texture))
    return texture


def replace(device: Device, surface: Surface, texture: Texture) -> None:
    """Copy the pixels of a texture from `resolve` back to its surface."""
    blit(device, of_texture(device, texture), surface)
