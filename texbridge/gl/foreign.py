"""Adopting the textures that other libraries made."""

from typing import Any

from texbridge import checks
from texbridge.errors import BadValueError, named_in_errors
from texbridge.gl import constants as GL
from texbridge.gl import textures, wrappers
from texbridge.gl.context import users_device
from texbridge.gl.device import NO_CONTEXT


@named_in_errors
def wrap_texture(gl_name: int) -> Any:
    """Adopt a texture that an engine or a toolkit made in the current context.

        x = tb.to_tensor(tb.wrap_texture(pyglet_texture.id))

    A 2D texture, multisampled or not, gives a moderngl Texture, and an array a TextureArray. It
    stays its maker's: it is never deleted, and its parameters are never changed.
    """
    name = checks.whole("gl_name", gl_name)
    device = users_device()
    if device is None:
        raise BadValueError(f"There is no GL texture {name} here, because {NO_CONTEXT}")
    with device.guard:
        gl = device.gl
        if not 0 < name < 2**32 or not gl.IsTexture(name):
            raise BadValueError(device.lacks(f"texture {name}"))
        target = textures.target_of(device, name)
        samples = gl.ask(gl.GetTexLevelParameteriv, target, 0, GL.TEXTURE_SAMPLES)
        texture = textures.inspect(device, name, target)
    channels, dtype = texture.format.channels, texture.format.moderngl_dtype
    if target == GL.TEXTURE_2D_ARRAY:
        size = *texture.size, texture.layers
        return wrappers.external_texture_array(device.ctx, name, size, channels, dtype)
    return device.ctx.external_texture(name, texture.size, channels, samples, dtype)
