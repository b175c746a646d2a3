"""Textures as GL really holds them, which moderngl does not always know. Call inside the guard."""

import struct
import weakref
from collections.abc import Callable
from ctypes import byref, c_int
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
_MOST_DESCRIPTIONS = 1024
_LAYERED = (GL.TEXTURE_2D_ARRAY, GL.TEXTURE_3D)
# What `inspect` asks: width, height, layers, internal format, base level and four swizzles.
_ANSWERS = struct.Struct("9i")
_UNANSWERED_FLAT = _ANSWERS.pack(*[api.UNANSWERED] * 2, 1, *[api.UNANSWERED] * 6)
_UNANSWERED_LAYERED = _ANSWERS.pack(*[api.UNANSWERED] * 9)
_PICTURE_TARGETS = (GL.TEXTURE_2D, GL.TEXTURE_2D_MULTISAMPLE, GL.TEXTURE_2D_ARRAY)
# The size and the type of the one grey channel in a format of the compatibility profile.
_GREYS = (
    (GL.TEXTURE_LUMINANCE_SIZE, GL.TEXTURE_LUMINANCE_TYPE),
    (GL.TEXTURE_INTENSITY_SIZE, GL.TEXTURE_INTENSITY_TYPE),
)
# Mesa decodes these when they are sampled, but does not report them as sRGB.
_SRGB_GREYS = {
    GL.SLUMINANCE, GL.SLUMINANCE8, GL.COMPRESSED_SLUMINANCE,
    GL.SLUMINANCE_ALPHA, GL.SLUMINANCE8_ALPHA8, GL.COMPRESSED_SLUMINANCE_ALPHA,
}  # fmt: skip


class Texture(NamedTuple):
    """Level 0 of a texture. `keep` holds whatever must stay alive while it is used."""

    name: int
    target: int
    size: tuple[int, int]
    layers: int
    format: Format
    swizzled: int | None = None  # How many channels a shader sees, if the texture has a swizzle.
    keep: Any = None


class _Access:
    """How one context is asked about textures, and how it reads them."""

    def __init__(self, device: Device) -> None:
        gl = device.gl
        self.downloads_boxes = "GL_ARB_get_texture_sub_image" in device.ctx.extensions
        self.answers = memoryview(bytearray(_ANSWERS.size))
        self.places = [byref(c_int.from_buffer(self.answers, 4 * index)) for index in range(6)]
        self.descriptions: dict[bytes, tuple[Any, ...]] = {}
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
        if device.direct_state_access:
            return name, gl.GetTextureLevelParameteriv, gl.GetTextureParameteriv
        device.guard.bind_texture(api.SPARE_UNIT, target, name)
        return target, gl.GetTexLevelParameteriv, gl.GetTexParameteriv


def access(device: Device) -> _Access:
    return device.singletons[_Access]


def target_of(device: Device, name: int) -> int:
    """Return whether a foreign texture is 2D, multisampled or an array, and refuse other kinds.

    It is left bound. Only binding tells on every driver: Intel's for Windows refuses the query for
    GL_TEXTURE_TARGET.
    """
    gl, state = device.gl, device.guard
    # A host may log every GL error, so this spares a multisampled texture its failed bind.
    has_samples = device.direct_state_access and gl.ask(
        gl.GetTextureLevelParameteriv, name, 0, GL.TEXTURE_SAMPLES
    )
    for target in (GL.TEXTURE_2D_MULTISAMPLE,) if has_samples else _PICTURE_TARGETS:
        state.bind_texture(api.SPARE_UNIT, target, name)
        if state.bound_to(target) == name:
            return target
        gl.take_error()
    raise not_2d(name)


def not_2d(name: int) -> BadValueError:
    return BadValueError(
        f"GL texture {name} is not an ordinary 2D texture. Copy the picture into one first."
    )


def inspect(device: Device, name: int, target: int) -> Texture:
    """Ask GL about a texture. The host may have redefined it since the last call."""
    gl, known = device.gl, device.singletons[_Access]
    if not gl.IsTexture(name):
        raise StateError(device.lacks(f"texture {name}"))
    handle, get_level, get = known.getters(device, name, target)
    width, height, layers, internal, base_level, swizzle = known.places
    if target in _LAYERED:
        known.answers[:] = _UNANSWERED_LAYERED
        get_level(handle, 0, GL.TEXTURE_DEPTH, layers)
    else:
        known.answers[:] = _UNANSWERED_FLAT
    get_level(handle, 0, GL.TEXTURE_WIDTH, width)
    get_level(handle, 0, GL.TEXTURE_HEIGHT, height)
    get_level(handle, 0, GL.TEXTURE_INTERNAL_FORMAT, internal)
    get(handle, GL.TEXTURE_BASE_LEVEL, base_level)
    get(handle, GL.TEXTURE_SWIZZLE_RGBA, swizzle)
    answers = known.answers.tobytes()
    description = known.descriptions.get(answers)
    if description is None:
        if len(known.descriptions) >= _MOST_DESCRIPTIONS:
            known.descriptions.clear()
        description = _describe(gl, get_level, handle, name, answers)
        known.descriptions[answers] = description
    if (
        description[2].depth
        and gl.ask(get, handle, GL.DEPTH_STENCIL_TEXTURE_MODE) == GL.STENCIL_INDEX
    ):
        raise BadValueError(
            f"GL texture {name} shows its stencil, not its depth. Set "
            "GL_DEPTH_STENCIL_TEXTURE_MODE to GL_DEPTH_COMPONENT."
        )
    return tuple.__new__(Texture, (name, target, *description))  # Twice as fast as Texture().


def _describe(
    gl: api.Api, get_level: Any, handle: int, name: int, answers: bytes
) -> tuple[Any, ...]:
    """Return the fields of a Texture that follow its name and its target."""
    width, height, layers, internal, base_level, *swizzle = _ANSWERS.unpack(answers)
    if api.UNANSWERED in (width, height, layers, internal, base_level, *swizzle):
        raise gl.unanswered(name)
    if 0 in (width, height):
        raise BadValueError(f"GL texture {name} has no pixels yet. Give it storage first.")
    format, swizzled = _ask_format(gl, get_level, handle, internal), None
    if base_level:
        raise BadValueError(
            f"GL texture {name} has base level {base_level}, so shaders cannot reach its full-size "
            "picture. Set GL_TEXTURE_BASE_LEVEL to 0."
        )
    if swizzle != _NO_SWIZZLE and not format.depth:
        stored = _NO_SWIZZLE[: format.channels]
        swizzled = max([len(stored)] + [n for n, each in enumerate(swizzle, 1) if each in stored])
    return (width, height), layers, format, swizzled, None


def _ask_format(gl: api.Api, get_level: Any, handle: int, internal: int) -> Format:
    def ask(name: int) -> int:
        return gl.ask(get_level, handle, 0, name)

    if ask(GL.TEXTURE_DEPTH_SIZE):
        return formats.depth_format(internal)
    encoding = gl.ask(gl.GetInternalformativ, GL.TEXTURE_2D, internal, GL.COLOR_ENCODING, 1)
    sizes = [ask(size) for size in _CHANNEL_SIZES]
    if legacy := not sizes[0] and not ask(GL.TEXTURE_STENCIL_SIZE):
        sizes, component_type = _ask_legacy_format(ask, alpha=sizes[3])
    else:
        component_type = ask(GL.TEXTURE_RED_TYPE)
    srgb = encoding == GL.SRGB or internal in _SRGB_GREYS
    found = formats.from_sizes(sizes, component_type, internal, srgb)
    return found._replace(compressed=bool(ask(GL.TEXTURE_COMPRESSED)), legacy=legacy)


def _ask_legacy_format(ask: Callable[[int], int], alpha: int) -> tuple[list[int], int]:
    """Return the channels' sizes and type for a luminance, intensity or alpha texture.

    Grey alone is one channel. With alpha there are the four that a shader sees.
    """
    for size, component_type in _GREYS:
        if grey := ask(size):
            has_alpha = alpha and size == GL.TEXTURE_LUMINANCE_SIZE
            return [grey, grey, grey, alpha] if has_alpha else [grey, 0, 0, 0], ask(component_type)
    return [alpha] * 4, ask(GL.TEXTURE_ALPHA_TYPE)


def accepts_stores(device: Device, texture: Texture) -> bool:
    """Say whether a shader can write the texture. Drivers drop stores to an incomplete one."""
    if not texture.format.image_layout:
        return False
    gl, known = device.gl, device.singletons[_Access]
    handle, _, get = known.getters(device, texture.name, texture.target)
    shrinking = gl.ask(get, handle, GL.TEXTURE_MIN_FILTER)
    if texture.format.is_integer:
        return shrinking == gl.ask(get, handle, GL.TEXTURE_MAG_FILTER) == GL.NEAREST
    return shrinking in (GL.NEAREST, GL.LINEAR)


def bind_for_reading(device: Device, unit: int, *textures: Texture) -> None:
    """Bind textures of one format to consecutive units, for a shader to read as they are stored."""
    known = device.singletons[_Access]
    if textures[0].format.srgb and not known.skips_decoding:
        raise DriverError(
            f"{device.renderer} lacks GL_EXT_texture_sRGB_decode, so it cannot give the stored "
            "values of an sRGB texture. Use an rgba8 texture."
        )
    if len(textures) > 1 and device.guard.multi_binds:
        device.guard.bind_textures(unit, [texture.name for texture in textures], known.sampler)
        return
    for texture in textures:
        device.guard.bind_texture(unit, texture.target, texture.name, known.sampler)
        unit += 1


def can_download_boxes(device: Device) -> bool:
    return device.singletons[_Access].downloads_boxes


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
    if device.direct_state_access:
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
        return Texture(owner.name, GL.TEXTURE_2D, size, 1, format, keep=owner)

    nbytes = size[0] * size[1] * format.channels * format.bits // 8
    return scratch(device, (purpose, size, format), nbytes, make)
