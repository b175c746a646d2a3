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

WIDTH, HEIGHT, INTERNAL_FORMAT, _DEPTH = (
    GL.TEXTURE_WIDTH,
    GL.TEXTURE_HEIGHT,
    GL.TEXTURE_INTERNAL_FORMAT,
    GL.TEXTURE_DEPTH,
)
_CHANNEL_SIZES, _RED_TYPE, _DEPTH_SIZE = (
    (GL.TEXTURE_RED_SIZE, GL.TEXTURE_GREEN_SIZE, GL.TEXTURE_BLUE_SIZE, GL.TEXTURE_ALPHA_SIZE),
    GL.TEXTURE_RED_TYPE,
    GL.TEXTURE_DEPTH_SIZE,
)
_SWIZZLE, _NO_SWIZZLE = GL.TEXTURE_SWIZZLE_RGBA, [GL.RED, GL.GREEN, GL.BLUE, GL.ALPHA]


class Texture(NamedTuple):
    """Level 0 of a texture. `keep` holds whatever must stay alive while it is used."""

    name: int
    target: int
    size: tuple[int, int]
    layers: int
    format: Format
    keep: Any = None


def inspect(device: Device, name: int, target: int) -> Texture:
    """Ask GL about a texture. The host may have redefined it."""
    gl = device.gl
    if not gl.IsTexture(name):
        raise StateError(f"GL texture {name} does not exist in this context. Was it deleted?")
    device.guard.bind_texture(api.SPARE_UNIT, target, name)
    ask, get = gl.ask, gl.GetTexLevelParameteriv
    size = ask(get, target, 0, WIDTH), ask(get, target, 0, HEIGHT)
    if 0 in size:
        raise BadValueError(f"GL texture {name} has no pixels yet. Give it storage first.")
    layered = target in (GL.TEXTURE_2D_ARRAY, GL.TEXTURE_3D)
    layers = ask(get, target, 0, _DEPTH) if layered else 1
    internal = ask(get, target, 0, INTERNAL_FORMAT)
    found = device.cached(internal, lambda _: _bound_format(gl, target, internal))
    if level := ask(gl.GetTexParameteriv, target, GL.TEXTURE_BASE_LEVEL):
        raise BadValueError(
            f"GL texture {name} has base level {level}, so shaders cannot reach its full-size "
            "picture. Set GL_TEXTURE_BASE_LEVEL to 0."
        )
    if (
        found.depth
        and ask(gl.GetTexParameteriv, target, GL.DEPTH_STENCIL_TEXTURE_MODE) == GL.STENCIL_INDEX
    ):
        raise BadValueError(
            f"GL texture {name} shows its stencil, not its depth. Set "
            "GL_DEPTH_STENCIL_TEXTURE_MODE to GL_DEPTH_COMPONENT."
        )
    return Texture(name, target, size, layers, found)


def _bound_format(gl: api.Api, target: int, internal: int) -> Format:
    def ask(name: int) -> int:
        return gl.ask(gl.GetTexLevelParameteriv, target, 0, name)

    if ask(_DEPTH_SIZE):
        return formats.depth_format(internal)
    srgb = gl.ask(gl.GetInternalformativ, GL.TEXTURE_2D, internal, GL.COLOR_ENCODING, 1) == GL.SRGB
    found = formats.from_sizes(
        [ask(size) for size in _CHANNEL_SIZES], ask(_RED_TYPE), internal, srgb
    )
    return found._replace(compressed=bool(ask(GL.TEXTURE_COMPRESSED)))


def accepts_stores(device: Device, texture: Texture) -> bool:
    """Say whether a shader can write the texture. Drivers drop stores to an incomplete one."""
    gl = device.gl
    device.guard.bind_texture(api.SPARE_UNIT, texture.target, texture.name)
    shrinking = gl.ask(gl.GetTexParameteriv, texture.target, GL.TEXTURE_MIN_FILTER)
    growing = gl.ask(gl.GetTexParameteriv, texture.target, GL.TEXTURE_MAG_FILTER)
    allowed = (GL.NEAREST,) if texture.format.is_integer else (GL.NEAREST, GL.LINEAR)
    return bool(texture.format.image_layout) and shrinking in allowed and growing in allowed


def swizzled_channels(device: Device, texture: Texture) -> int | None:
    """Return how many channels a shader sees through the texture's swizzle; None without one."""
    device.guard.bind_texture(api.SPARE_UNIT, texture.target, texture.name)
    swizzle = (c_int * 4)()
    device.gl.GetTexParameteriv(texture.target, _SWIZZLE, swizzle)
    if swizzle[:] == _NO_SWIZZLE or texture.format.depth:
        return None
    stored = _NO_SWIZZLE[: texture.format.channels]
    return max([len(stored)] + [n for n, source in enumerate(swizzle, 1) if source in stored])


def _make_sampler(device: Device) -> tuple[int, bool]:
    gl = device.gl
    name = gl.ask(gl.GenSamplers, 1)
    gl.SamplerParameteri(name, GL.TEXTURE_MIN_FILTER, GL.NEAREST)
    gl.SamplerParameteri(name, GL.TEXTURE_MAG_FILTER, GL.NEAREST)
    skips_decoding = "GL_EXT_texture_sRGB_decode" in device.ctx.extensions
    if skips_decoding:
        gl.SamplerParameteri(name, GL.TEXTURE_SRGB_DECODE_EXT, GL.SKIP_DECODE_EXT)
    return name, skips_decoding


def bind_for_reading(device: Device, unit: int, texture: Texture) -> None:
    """Bind with our own sampler, so the texture's filters and decoding do not count."""
    sampler, skips_decoding = device.cached("sampler", _make_sampler)
    if texture.format.srgb and not skips_decoding:
        raise DriverError(
            f"{device.renderer} lacks GL_EXT_texture_sRGB_decode, so it cannot give the stored "
            "values of an sRGB texture. Use an rgba8 texture."
        )
    device.guard.bind_texture(unit, texture.target, texture.name)
    device.guard.bind_sampler(unit, sampler)


def can_download_boxes(device: Device) -> bool:
    return "GL_ARB_get_texture_sub_image" in device.ctx.extensions


def download(
    device: Device,
    texture: Texture,
    into: Buffer,
    row_length: int,
    box: tuple[range, range] | None = None,
) -> None:
    """Copy the stored pixels, or those in some columns and rows, into a buffer on the GPU."""
    gl, form = device.gl, texture.format.in_memory.pixel_transfer
    device.guard.pack_into(into.name, row_length)
    device.barrier()
    if box:
        (x, y), room = box, min(into.size, 2**31 - 1)
        gl.GetTextureSubImage(
            texture.name, 0, x.start, y.start, 0, len(x), len(y), 1, *form, room, None
        )
    else:
        device.guard.bind_texture(api.SPARE_UNIT, texture.target, texture.name)
        gl.GetTexImage(texture.target, 0, *form, None)


def upload(device: Device, texture: Texture, source: Buffer, row_length: int, rows: range) -> None:
    """Replace some rows with the pixels at the start of a buffer, on the GPU."""
    form = texture.format.in_memory.pixel_transfer
    device.guard.bind_texture(api.SPARE_UNIT, texture.target, texture.name)
    device.guard.unpack_from(source.name, row_length)
    device.gl.TexSubImage2D(
        texture.target, 0, 0, rows.start, texture.size[0], len(rows), *form, None
    )


def check_size(device: Device, size: tuple[int, int]) -> None:
    if max(size) > device.limits.texture_side:
        raise LimitError(
            f"A texture of {size[0]}×{size[1]} is needed, but {device.renderer} allows "
            f"{device.limits.texture_side} pixels a side. Use a smaller size."
        )


def create(device: Device, size: tuple[int, int], format: Format) -> moderngl.Texture:
    """Return a new texture with undefined pixels. It is deleted when it is dropped."""
    check_size(device, size)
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
