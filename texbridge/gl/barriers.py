"""Memory barriers. Each names the uses that must see what shaders have written so far."""

from texbridge.gl import constants as GL

# Between two of our dispatches, where one reads or overwrites what the other used.
SHADER_USES = GL.TEXTURE_FETCH_BARRIER_BIT | GL.SHADER_STORAGE_BARRIER_BIT
# At the start of a conversion, since the host's shaders may have written its source or its target.
CONVERSION_USES = (
    SHADER_USES
    | GL.SHADER_IMAGE_ACCESS_BARRIER_BIT
    | GL.TEXTURE_UPDATE_BARRIER_BIT
    | GL.PIXEL_BUFFER_BARRIER_BIT
)
# At the end of a call, since we cannot know what the host does with the result.
TEXTURE_USES = (
    GL.TEXTURE_FETCH_BARRIER_BIT
    | GL.SHADER_IMAGE_ACCESS_BARRIER_BIT
    | GL.TEXTURE_UPDATE_BARRIER_BIT
    | GL.FRAMEBUFFER_BARRIER_BIT
)
BUFFER_USES = (
    SHADER_USES
    | GL.SHADER_IMAGE_ACCESS_BARRIER_BIT
    | GL.BUFFER_UPDATE_BARRIER_BIT
    | GL.PIXEL_BUFFER_BARRIER_BIT
    | GL.VERTEX_ATTRIB_ARRAY_BARRIER_BIT
    | GL.ELEMENT_ARRAY_BARRIER_BIT
    | GL.UNIFORM_BARRIER_BIT
    | GL.COMMAND_BARRIER_BIT
    | GL.TRANSFORM_FEEDBACK_BARRIER_BIT
    | GL.ATOMIC_COUNTER_BARRIER_BIT
)
