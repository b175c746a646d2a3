"""Using a texture that was made headless, after a window has opened."""

from ctypes import c_int
from typing import Any
from weakref import WeakKeyDictionary

import moderngl
import numpy as np

from texbridge.errors import StateError
from texbridge.gl import api, textures
from texbridge.gl import constants as GL
from texbridge.gl.context import device_of
from texbridge.gl.device import Device


def bring(device: Device, gl_object: Any) -> Any:
    """Return a moderngl object to read on `device`: this one, or a copy. Call inside the guard.

    A window shares nothing with the headless context, so the copy passes through the CPU.
    """
    home = device_of(gl_object)
    if home is device:
        return gl_object
    if not home.is_displaced():
        home.require_same(device)
    if not isinstance(gl_object, moderngl.Texture) or gl_object.samples or gl_object.depth:
        raise StateError(
            f"This {type(gl_object).__name__} was made before the window, in a headless GL "
            "context, and only tensors and 2D colour textures can follow it there. Make it again "
            "from tb.context(), or, if it is a picture, pass it through tb.to_tensor() first."
        )
    swizzle = (c_int * 4)()
    with home.guard as state:
        original = textures.inspect(home, gl_object.glo, GL.TEXTURE_2D)
        (width, height), format = original.size, original.format
        pixels = np.empty((height, width, format.channels), format.dtype)
        state.bind_texture(api.SPARE_UNIT, GL.TEXTURE_2D, original.name)
        state.pack_into(0)
        home.barrier(GL.TEXTURE_UPDATE_BARRIER_BIT)
        home.gl.GetTexImage(GL.TEXTURE_2D, 0, *format.pixel_transfer, pixels.ctypes.data)
        home.gl.GetTexParameteriv(GL.TEXTURE_2D, GL.TEXTURE_SWIZZLE_RGBA, swizzle)
    if format.compressed:  # Compressing the pixels a second time would change them.
        srgb = GL.SRGB8_ALPHA8 if format.channels == 4 else GL.SRGB8
        plain = format.plain(format.channels)
        format = plain._replace(internal=srgb, srgb=True) if format.srgb else plain
    copy, gl = textures.create(device, original.size, format), device.gl
    device.guard.bind_texture(api.SPARE_UNIT, GL.TEXTURE_2D, copy.glo)
    device.guard.unpack_from(0)
    form = format.pixel_transfer
    gl.TexSubImage2D(GL.TEXTURE_2D, 0, 0, 0, width, height, *form, pixels.ctypes.data)
    gl.TexParameteriv(GL.TEXTURE_2D, GL.TEXTURE_SWIZZLE_RGBA, swizzle)
    # The caller keeps only the copy's GL name, so something else must keep the copy alive.
    copies = device.singletons[_copies]
    copies[gl_object] = copy
    return copy


def _copies(_: Device) -> WeakKeyDictionary[Any, Any]:
    return WeakKeyDictionary()
