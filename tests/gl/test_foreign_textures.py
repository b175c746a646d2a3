"""wrap_texture, on every kind of texture that engines make."""

import ctypes

import moderngl
import numpy as np
import pytest

import texbridge as tb
from support.host_state import gl, hostile_state
from support.pictures import assert_close, noise, texture_of
from support.tensor_tools import on_another_thread
from support.windows import ROOT, python
from support.windows import display as display
from texbridge.gl import constants as GL
from texbridge.gl import native

PICTURE = noise((6, 8, 4))


@pytest.fixture(params=["direct state access", "binding"])
def access(request, device, monkeypatch):
    monkeypatch.setattr(device, "direct_state_access", request.param != "binding")


def new_texture(target):
    name = ctypes.c_uint()
    gl("GenTextures", 1, ctypes.byref(name))
    gl("BindTexture", target, name.value)
    return name.value


def test_luminance_intensity_and_alpha(display):
    """Only the compatibility profile has them, so this needs a window."""
    program = ROOT / "tests" / "support" / "legacy_textures.py"
    assert python(program, env=display).stdout == "passed\n"


@pytest.mark.parametrize("internal", [GL.RGBA8, GL.RGBA, GL.RGB, GL.RGBA16F])
def test_a_multisampled_texture_is_a_source_and_a_target(ctx, access, internal):
    name = new_texture(GL.TEXTURE_2D_MULTISAMPLE)
    gl("TexImage2DMultisample", GL.TEXTURE_2D_MULTISAMPLE, 4, internal, 8, 6, 1)
    picture = PICTURE[..., : 3 if internal == GL.RGB else 4]
    with hostile_state(ctx):
        texture = tb.wrap_texture(name)
        tb.to_render_texture(picture, texture)
        found = tb.to_tensor(texture, dtype="uint8")
    assert (texture.size, texture.samples) == ((8, 6), 4)
    np.testing.assert_array_equal(found.numpy()[0], picture)
    plain = ctx.simple_framebuffer((8, 6))
    ctx.copy_framebuffer(plain, ctx.framebuffer(texture))
    assert plain.read() == PICTURE[::-1, :, :3].tobytes()


@pytest.mark.parametrize("internal", [GL.DEPTH_COMPONENT32F, GL.DEPTH_COMPONENT, GL.DEPTH_STENCIL])
def test_multisampled_depth(ctx, access, internal):
    name = new_texture(GL.TEXTURE_2D_MULTISAMPLE)
    gl("TexImage2DMultisample", GL.TEXTURE_2D_MULTISAMPLE, 4, internal, 8, 6, 1)
    framebuffer = ctx.framebuffer(depth_attachment=ctx.depth_renderbuffer((8, 6), samples=4))
    gl("NamedFramebufferTexture", framebuffer.glo, GL.DEPTH_ATTACHMENT, name, 0)
    framebuffer.clear(depth=0.5)
    with hostile_state(ctx):
        found = tb.to_tensor(tb.wrap_texture(name), depth=tb.Depth(1, 9))
    assert_close(found, np.full((1, 6, 8, 1), 1.8))


@pytest.mark.parametrize("mode", [None, "auto", "context_gc"])
def test_an_array_is_a_batch_and_stays_its_makers(ctx, access, monkeypatch, mode):
    layers = noise((3, 6, 8, 4))
    own = ctx.texture_array((8, 6, 3), 4, layers[:, ::-1].tobytes())
    with hostile_state(ctx):
        array = tb.wrap_texture(own.glo)
        found, second = tb.to_tensor(array, dtype="uint8"), tb.to_image(array, batch=1)
    assert (type(array), array.size, array.components) == (moderngl.TextureArray, (8, 6, 3), 4)
    assert tb.presets.YOLO.mapping(array).source_size == (8, 6)
    np.testing.assert_array_equal(found, layers)
    np.testing.assert_array_equal(second, layers[1])
    with pytest.raises(tb.TexbridgeError, match="only a source"):
        array.read()
    tb.wrap_texture(own.glo).release()
    monkeypatch.setattr(ctx, "gc_mode", mode)
    tb.wrap_texture(own.glo)
    ctx.gc()
    assert own.read() == layers[:, ::-1].tobytes()


def test_other_kinds_are_refused(ctx, access):
    stencil = new_texture(GL.TEXTURE_2D)
    gl("TexStorage2D", GL.TEXTURE_2D, 1, 0x8D48, 4, 4)
    with hostile_state(ctx), pytest.raises(tb.TexbridgeError, match="stencil"):
        tb.wrap_texture(stencil)
    for texture in (ctx.texture3d((2, 2, 2), 4), ctx.texture_cube((2, 2), 4)):
        with hostile_state(ctx), pytest.raises(tb.TexbridgeError, match="not an ordinary 2D"):
            tb.wrap_texture(texture.glo)


def test_a_thread_with_no_context_is_told_so(ctx):
    name = texture_of(ctx, PICTURE).glo

    def refused(call):
        with pytest.raises(tb.TexbridgeError, match="no context of yours is current on this thr"):
            call()

    def work():
        refused(lambda: tb.wrap_texture(name))
        assert not native.current_handle()
        tb.to_tensor(PICTURE)  # The headless context now has textures of texbridge's own.
        for each in range(1, 5):
            refused(lambda each=each: tb.wrap_texture(each))
        refused(lambda: tb.to_tensor(tb.context().external_texture(999, (8, 6), 4, 0, "f1")))
        refused(lambda: tb.wrap_texture(999))

    on_another_thread(work)
