"""Setting and reading GL state behind texbridge's back, as a host would."""

import ctypes
from contextlib import contextmanager

from texbridge.gl.native import load_function

TEXTURE_2D, TEXTURE0 = 0x0DE1, 0x84C0
_PIXEL_STORE = {
    0x0CF0: 1, 0x0CF2: 33, 0x0CF3: 2, 0x0CF4: 3, 0x0CF5: 8, 0x806D: 1, 0x806E: 50,
    0x0D00: 1, 0x0D02: 35, 0x0D03: 1, 0x0D04: 2, 0x0D05: 8, 0x806B: 1, 0x806C: 50,
}  # fmt: skip
# Array, copy, pixel and storage buffers: the target, and the name of its binding.
_BUFFERS = {
    0x8892: 0x8894,
    0x8F36: 0x8F36,
    0x8F37: 0x8F37,
    0x88EB: 0x88ED,
    0x88EC: 0x88EF,
    0x90D2: 0x90D3,
}
# Scissor, blending, rasteriser discard and sRGB writes.
_SWITCHES = (0x0C11, 0x0BE2, 0x8C89, 0x8DB9)
# Program, active unit, framebuffers, renderbuffer, read and draw buffers, viewport, scissor box,
# colour mask, blend factors, primitive restart and its index, seamless cube maps, vertex array.
_OTHERS = (
    0x8B8D, 0x84E0, 0x8CA6, 0x8CAA, 0x8CA7, 0x0C02, 0x8825, 0x8826, 0x0BA2, 0x0C10,
    0x0C23, 0x80C8, 0x80C9, 0x80CA, 0x80CB, 0x8F9D, 0x8F9E, 0x884F, 0x85B5,
)  # fmt: skip
_PER_UNIT = (0x8069, 0x806A, 0x8C1D, 0x8C2C, 0x9104, 0x8919)
_INDEXED = (0x90D3, 0x90D4, 0x90D5, 0x8F3A, 0x8F3B, 0x8F3C, 0x8F3D, 0x8F3E, 0x906E)


def gl(name, *arguments):
    """Call a GL function."""
    wide = [ctypes.c_ssize_t(each) if isinstance(each, int) else each for each in arguments]
    return ctypes.CFUNCTYPE(ctypes.c_ubyte)(load_function("gl" + name))(*wide)


def get_error():
    """Return the pending error. `gl` keeps only a result's low byte, which is 0 for some errors."""
    return ctypes.CFUNCTYPE(ctypes.c_uint)(load_function("glGetError"))()


def ask(function, *arguments):
    values = (ctypes.c_int * 4)()
    gl(function, *arguments, values)
    return values[:]


def snapshot():
    names = (*_PIXEL_STORE, *_BUFFERS.values(), *_SWITCHES, *_OTHERS)
    state = {hex(name): ask("GetIntegerv", name) for name in names}
    for index in range(8):
        state |= {(hex(name), index): ask("GetIntegeri_v", name, index) for name in _INDEXED}
    for unit in range(ask("GetIntegerv", 0x8872)[0]):
        gl("ActiveTexture", TEXTURE0 + unit)
        state |= {(hex(name), unit): ask("GetIntegerv", name) for name in _PER_UNIT}
    gl("ActiveTexture", state["0x84e0"][0])
    return state


def live_objects():
    """Count the GL objects that exist."""
    kinds = ("Buffer", "Texture", "Framebuffer", "Sampler", "Program")
    tests = {
        kind: ctypes.CFUNCTYPE(ctypes.c_ubyte, ctypes.c_uint)(load_function("glIs" + kind))
        for kind in kinds
    }
    return {kind: sum(map(test, range(1, 20000))) for kind, test in tests.items()}


@contextmanager
def hostile_state(ctx):
    """Set all that could spoil a conversion, and check that it is still set afterwards."""
    buffer, texture = ctx.buffer(b"\x55" * 4096), ctx.texture((4, 4), 4, b"\x55" * 64)
    sampler = ctx.sampler(filter=(ctx.LINEAR_MIPMAP_LINEAR, ctx.LINEAR), compare_func="<")
    drawn, read = (
        ctx.framebuffer([ctx.renderbuffer((9, 5)), ctx.renderbuffer((9, 5))]),
        ctx.simple_framebuffer((2, 2)),
    )
    ctx.compute_shader("#version 430\nlayout(local_size_x = 1) in; void main() {}").run()
    drawn.use()
    gl("BindFramebuffer", 0x8CA8, read.glo)
    for unit in (*range(8), ctx.default_texture_unit):
        texture.use(unit)
        sampler.use(unit)
    for index in range(8):
        texture.bind_to_image(index, write=False)
        gl("BindBufferRange", 0x90D2, index, buffer.glo, 256, 512) if index % 2 else gl(
            "BindBufferBase", 0x90D2, index, buffer.glo
        )
    for target in _BUFFERS:
        gl("BindBuffer", target, buffer.glo)
    for name, value in _PIXEL_STORE.items():
        gl("PixelStorei", name, value)
    for switch in _SWITCHES:
        gl("Enable", switch)
    gl("Scissor", 0, 0, 1, 1)
    gl("BlendFunc", 0, 1)
    gl("ColorMask", 0, 1, 0, 0)
    gl("ActiveTexture", TEXTURE0 + 6)
    before = snapshot()
    try:
        yield drawn
        assert snapshot() == before
        assert ctx.error == "GL_NO_ERROR"
    finally:
        for target in _BUFFERS:
            gl("BindBuffer", target, 0)
        for name in _PIXEL_STORE:
            gl("PixelStorei", name, 4 if name in (0x0CF5, 0x0D05) else 0)
        for switch in _SWITCHES:
            gl("Disable", switch)
        gl("ColorMask", 1, 1, 1, 1)
        ctx.clear_samplers()
    assert (buffer.read(), texture.read()) == (b"\x55" * 4096, b"\x55" * 64)
