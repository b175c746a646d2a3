"""What an expert would write by hand for one job and one size, with no checks and no state saved.

Each conversion takes four pixels an invocation, and needs a width that is a multiple of four.
"""

import ctypes

import texbridge as tb

_HEAD = """
#version 430
layout(local_size_x = {lanes}) in;
layout(binding = 0) uniform sampler2D picture;
layout(binding = 1) uniform samplerBuffer floats;
layout(binding = 2) uniform sampler3D cube;
layout(binding = 0, rgba8) writeonly uniform image2D target;
layout(std430, binding = 0) writeonly buffer Tensor {{ vec4 tensor[]; }};
void main() {{
    ivec2 at = ivec2(gl_GlobalInvocationID.xy) * ivec2(4, 1);
    if (at.x >= {width}) return;
    int quad = (at.y * {width} + at.x) / 4 * 3;
"""

_TO_TENSOR = """
    vec3 p[4];
    for (int i = 0; i < 4; i++) p[i] = texelFetch(picture, at + ivec2(i, 0), 0).rgb;
    tensor[quad] = vec4(p[0], p[1].r);
    tensor[quad + 1] = vec4(p[1].gb, p[2].rg);
    tensor[quad + 2] = vec4(p[2].b, p[3]);
}
"""

_TO_TEXTURE = """
    vec4 a = texelFetch(floats, quad), b = texelFetch(floats, quad + 1);
    vec4 c = texelFetch(floats, quad + 2);
    vec3 p[4] = vec3[](a.xyz, vec3(a.w, b.xy), vec3(b.zw, c.x), c.yzw);
    for (int i = 0; i < 4; i++) {
        vec3 colour = p[i] * 0.5 + 0.5;
        GRADE
        imageStore(target, at + ivec2(i, 0), vec4(colour, 1.0));
    }
}
"""
_READ_ONCE = """
#version 430
layout(local_size_x = 32, local_size_y = 8) in;
layout(binding = 0) uniform sampler2D picture;
layout(std430, binding = 0) writeonly buffer Result { vec4 result; };
void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy) * ivec2(1, 4), last = textureSize(picture, 0) - 1;
    vec4 sum = vec4(0.0);
    for (int i = 0; i < 4; i++) sum += texelFetch(picture, min(at + ivec2(0, i), last), 0);
    // This is never true, but the compiler cannot know that, and so it keeps the fetches.
    if (sum.r < 0.0) result = sum;
}
"""
_GRADE = "colour = textureLod(cube, (clamp(colour, 0.0, 1.0) * 32.0 + 0.5) / 33.0, 0.0).rgb;"
_TEXTURE_BUFFER, _RGBA32F, _TEXTURE1 = 0x8C2A, 0x8814, 0x84C1


def _gl(name, *arguments):
    getattr(ctypes.CDLL("libGL.so.1"), "gl" + name)(*arguments)


def _compile(body, size):
    ctx, (width, height) = tb.context(), size
    groups = -(-width // 4 // 512)
    lanes = -(-width // 4 // groups)
    shader = ctx.compute_shader(_HEAD.format(lanes=lanes, width=width) + body)

    def dispatch():
        shader.run(groups, height)
        ctx.memory_barrier()

    return dispatch


def read_once(texture):
    """Fetch every texel and store nothing: the least that an antialiased resize must do."""
    ctx = tb.context()
    shader, buffer = ctx.compute_shader(_READ_ONCE), ctx.buffer(reserve=16)

    def run():
        texture.use(0)
        buffer.bind_to_storage_buffer(0)
        shader.run(-(-texture.width // 32), -(-texture.height // 32))

    return run


def to_tensor(texture):
    """RGBA8 to float32 RGB."""
    buffer = tb.context().buffer(reserve=texture.width * texture.height * 12)
    dispatch = _compile(_TO_TENSOR, texture.size)

    def run():
        texture.use(0)
        buffer.bind_to_storage_buffer(0)
        dispatch()
        return buffer

    return run


def to_texture(values, target, table=None):
    """Float32 RGB in -1..1 to RGBA8, through a 33³ table by the hardware's trilinear filter."""
    ctx = tb.context()
    buffer, name = ctx.buffer(values), ctypes.c_uint()
    _gl("GenTextures", 1, ctypes.byref(name))
    _gl("ActiveTexture", _TEXTURE1)
    _gl("BindTexture", _TEXTURE_BUFFER, name)
    _gl("TexBuffer", _TEXTURE_BUFFER, _RGBA32F, buffer.glo)
    if table is not None:
        ctx.texture3d((33,) * 3, 3, table.transpose(2, 1, 0, 3).tobytes(), dtype="f4").use(2)
    dispatch = _compile(_TO_TEXTURE.replace("GRADE", "" if table is None else _GRADE), target.size)

    def run():
        target.bind_to_image(0, read=False)
        dispatch()
        return target

    return run
