"""Textures as GL really holds them, which moderngl does not always know. Call inside the guard."""

import weakref
from ctypes import c_int
from typing import Any, NamedTuple

import moderngl

from texbridge.errors import BadValueError, DriverError, LimitError, StateError
from texbridge.gl import api, formats
from texbridge.gl import constants as GL
from texbridge.gl.buffer import Buffer
from texbridge.gl.device import Device
from texbridge.gl.formats import Format
from texbridge.gl.scratch import scratch

Box = tuple[range, range]  # Columns and rows, as they are stored.

_CHANNEL_SIZES = (
    GL.TEXTURE_RED_SIZE,
    GL.TEXTURE_GREEN_SIZE,
    GL.TEXTURE_BLUE_SIZE,
    GL.TEXTURE_ALPHA_SIZE,
)
_NO_SWIZZLE = [GL.RED, GL.GREEN, GL.BLUE, GL.ALPHA]
_LAYERED = (GL.TEXTURE_2D_ARRAY, GL.TEXTURE_3D)


class Texture(NamedTuple):
    """Level 0 of a texture. `keep` holds whatever must stay alive while it is used."""

    name: int
    target: int
    size: tuple[int, int]
    layers: int
    format: Format
    keep: Any = None


class _Access:
    """How one context is asked about textures, and how it reads them."""

    def __init__(self, device: Device) -> None:
        gl = device.gl
        self.is_direct = device.direct_state_access
        self.multi_binds = "GL_ARB_multi_bind" in device.ctx.extensions
        self.downloads_boxes = "GL_ARB_get_texture_sub_image" in device.ctx.extensions
        self.formats: dict[int, Format] = {}
        self.swizzle = (c_int * 4)()
        # Our own sampler object keeps a texture's filters and its sRGB decoding from counting.
        self.sampler = gl.ask(gl.GenSamplers, 1)
        gl.SamplerParameteri(self.sampler, GL.TEXTURE_MIN_FILTER, GL.NEAREST)
        gl.SamplerParameteri(self.sampler, GL.TEXTURE_MAG_FILTER, GL.NEAREST)
        self.skips_decoding = "GL_EXT_texture_sRGB_decode" in device.ctx.extensions
        if self.skips_decoding:
            gl.SamplerParameteri(self.sampler, GL.TEXTURE_SRGB_DECODE_EXT, GL.SKIP_DECODE_EXT)

    def getters(self, device: Device, name: int, target: int) -> tuple[int, Any, Any]:
        """Return the first argument of a texture's queries, and the level's and the texture's."""
        gl = device.gl
        if self.is_direct:
            return name, gl.GetTextureLevelParameteriv, gl.GetTextureParameteriv
        device.guard.bind_texture(api.SPARE_UNIT, target, name)
        return target, gl.GetTexLevelParameteriv, gl.GetTexParameteriv


def access(device: Device) -> _Access:
    return device.cached(_Access, _Access)


def inspect(device: Device, name: int, target: int) -> Texture:
    """Ask GL about a texture. The host may have redefined it since the last call."""
    gl, known = device.gl, device.cached(_Access, _Access)
    if not gl.IsTexture(name):
        raise StateError(f"GL texture {name} does not exist in this context. Was it deleted?")
    handle, get_level, get = known.getters(device, name, target)
    cell, pointer = gl.cell, gl.cell_pointer
    get_level(handle, 0, GL.TEXTURE_WIDTH, pointer)
    width = cell.value
    get_level(handle, 0, GL.TEXTURE_HEIGHT, pointer)
    size = width, cell.value
    if 0 in size:
        raise BadValueError(f"GL texture {name} has no pixels yet. Give it storage first.")
    layers = gl.ask(get_level, handle, 0, GL.TEXTURE_DEPTH) if target in _LAYERED else 1
    get_level(handle, 0, GL.TEXTURE_INTERNAL_FORMAT, pointer)
    internal = cell.value
    found = known.formats.get(internal)
    if found is None:
        found = known.formats[internal] = _ask_format(gl, get_level, handle, internal)
    get(handle, GL.TEXTURE_BASE_LEVEL, pointer)
    if cell.value:
        raise BadValueError(
            f"GL texture {name} has base level {cell.value}, so shaders cannot reach its full-size "
            "picture. Set GL_TEXTURE_BASE_LEVEL to 0."
        )
    if found.depth and gl.ask(get, handle, GL.DEPTH_STENCIL_TEXTURE_MODE) == GL.STENCIL_INDEX:
        raise BadValueError(
            f"GL texture {name} shows its stencil, not its depth. Set "
            "GL_DEPTH_STENCIL_TEXTURE_MODE to GL_DEPTH_COMPONENT."
        )
    return Texture(name, target, size, layers, found)


def _ask_format(gl: api.Api, get_level: Any, handle: int, internal: int) -> Format:
    def ask(name: int) -> int:
        return gl.ask(get_level, handle, 0, name)

    if ask(GL.TEXTURE_DEPTH_SIZE):
        return formats.depth_format(internal)
    encoding = gl.ask(gl.GetInternalformativ, GL.TEXTURE_2D, internal, GL.COLOR_ENCODING, 1)
    sizes = [ask(size) for size in _CHANNEL_SIZES]
    found = formats.from_sizes(sizes, ask(GL.TEXTURE_RED_TYPE), internal, encoding == GL.SRGB)
    return found._replace(compressed=bool(ask(GL.TEXTURE_COMPRESSED)))


def accepts_stores(device: Device, texture: Texture) -> bool:
    """Say whether a shader can write the texture. Drivers drop stores to an incomplete one."""
    if not texture.format.image_layout:
        return False
    handle, _, get = access(device).getters(device, texture.name, texture.target)
    allowed = (GL.NEAREST,) if texture.format.is_integer else (GL.NEAREST, GL.LINEAR)
    return (
        device.gl.ask(get, handle, GL.TEXTURE_MIN_FILTER) in allowed
        and device.gl.ask(get, handle, GL.TEXTURE_MAG_FILTER) in allowed
    )


def swizzled_channels(device: Device, texture: Texture) -> int | None:
    """Return how many channels a shader sees through the texture's swizzle; None without one."""
    known = device.cached(_Access, _Access)
    handle, _, get = known.getters(device, texture.name, texture.target)
    get(handle, GL.TEXTURE_SWIZZLE_RGBA, known.swizzle)
    swizzle = known.swizzle[:]
    if swizzle == _NO_SWIZZLE or texture.format.depth:
        return None
    stored = _NO_SWIZZLE[: texture.format.channels]
    return max([len(stored)] + [n for n, source in enumerate(swizzle, 1) if source in stored])


def bind_for_reading(device: Device, unit: int, *textures: Texture) -> None:
    """Bind textures of one format to consecutive units, for a shader to read as they are stored."""
    known = device.cached(_Access, _Access)
    if textures[0].format.srgb and not known.skips_decoding:
        raise DriverError(
            f"{device.renderer} lacks GL_EXT_texture_sRGB_decode, so it cannot give the stored "
            "values of an sRGB texture. Use an rgba8 texture."
        )
    if len(textures) > 1 and known.multi_binds:
        device.guard.bind_textures(unit, [texture.name for texture in textures], known.sampler)
        return
    for texture in textures:
        device.guard.bind_texture(unit, texture.target, texture.name, known.sampler)
        unit += 1


def can_download_boxes(device: Device) -> bool:
    return device.cached(_Access, _Access).downloads_boxes


def download(
    device: Device,
    texture: Texture,
    into: Buffer,
    row_length: int,
    box: Box | None,
    offset: int = 0,
) -> None:
    """Copy the stored pixels into a buffer on the GPU. A `box` needs `can_download_boxes`."""
    gl, form = device.gl, texture.format.in_memory.pixel_transfer
    device.guard.pack_into(into.name, row_length)
    if box:
        (x, y), room = box, min(into.size - offset, 2**31 - 1)
        gl.GetTextureSubImage(
            texture.name, 0, x.start, y.start, 0, len(x), len(y), 1, *form, room, offset
        )
    else:
        device.guard.bind_texture(api.SPARE_UNIT, texture.target, texture.name)
        gl.GetTexImage(texture.target, 0, *form, offset)


def upload(
    device: Device, texture: Texture, source: Buffer, row_length: int, box: Box, offset: int = 0
) -> None:
    """Replace a box of the texture with pixels from a buffer, on the GPU."""
    gl, (x, y) = device.gl, box
    form = texture.format.in_memory.pixel_transfer
    device.guard.unpack_from(source.name, row_length)
    if device.cached(_Access, _Access).is_direct:
        gl.TextureSubImage2D(texture.name, 0, x.start, y.start, len(x), len(y), *form, offset)
    else:
        device.guard.bind_texture(api.SPARE_UNIT, texture.target, texture.name)
        gl.TexSubImage2D(texture.target, 0, x.start, y.start, len(x), len(y), *form, offset)


def check_size(device: Device, size: tuple[int, int]) -> None:
    if max(size) > device.limits.texture_side:
        raise LimitError(
            f"A texture of {size[0]}×{size[1]} is needed, but {device.renderer} allows "
            f"{device.limits.texture_side} pixels a side. Use a smaller size."
        )


def create(device: Device, size: tuple[int, int], format: Format) -> moderngl.Texture:
    """Return a new texture with undefined pixels. It is deleted when it is dropped."""
    check_size(device, size)
    device.keep_current()
    ctx, state = device.ctx, device.guard
    state.bind_texture(ctx.default_texture_unit, GL.TEXTURE_2D, 0)
    state.unpack_from(0)
    state.pack_into(0)
    with device.allocating(f"a texture of {size[0]}×{size[1]}"):
        texture: Any = ctx.texture(
            size, format.channels, dtype=format.moderngl_dtype, internal_format=format.internal
        )
        # moderngl's default is to leak what is dropped. Releasing twice does nothing.
        weakref.finalize(texture, device.defer, texture.mglo.release).atexit = False
    return texture  # type: ignore[no-any-return]


class _Owner:
    """Deletes a texture when the last reference to this object goes."""

    def __init__(self, device: Device) -> None:
        gl = device.gl
        self.name = gl.ask(gl.GenTextures, 1)
        weakref.finalize(self, device.defer, gl.delete, gl.DeleteTextures, self.name).atexit = False


def scratch_texture(device: Device, purpose: str, size: tuple[int, int], format: Format) -> Texture:
    """Return a reused texture with undefined pixels."""

    def make() -> Texture:
        check_size(device, size)
        owner = _Owner(device)
        device.guard.bind_texture(api.SPARE_UNIT, GL.TEXTURE_2D, owner.name)
        with device.allocating(f"a texture of {size[0]}×{size[1]}"):
            device.gl.TexStorage2D(GL.TEXTURE_2D, 1, format.internal, *size)
        for name in (GL.TEXTURE_MIN_FILTER, GL.TEXTURE_MAG_FILTER):
            device.gl.TexParameteri(GL.TEXTURE_2D, name, GL.NEAREST)
        return Texture(owner.name, GL.TEXTURE_2D, size, 1, format, owner)

    nbytes = size[0] * size[1] * format.channels * format.bits // 8
    return scratch(device, (purpose, size, format), nbytes, make)
