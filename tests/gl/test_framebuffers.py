"""Copies of surfaces, with direct state access and without it."""

import numpy as np
import pytest

import texbridge as tb
from support.host_state import ask, gl, hostile_state
from support.pictures import noise
from support.tensor_tools import recorded
from texbridge.gl import constants as GL
from texbridge.gl import framebuffers
from texbridge.gl.buffer import Buffer

SIZE = 9, 7
PICTURES = [noise((7, 9, 4), seed=seed) for seed in range(3)]  # bottom row first


@pytest.fixture(params=["direct state access", "binding"], autouse=True)
def access(request, device, monkeypatch):
    if request.param == "binding":
        monkeypatch.setattr(device, "direct_state_access", False)


def renderbuffer_of(ctx, picture, samples=0):
    renderbuffer = ctx.renderbuffer(SIZE, samples=samples)
    source = ctx.framebuffer(ctx.texture(SIZE, 4, picture))
    ctx.copy_framebuffer(ctx.framebuffer(renderbuffer), source)
    return renderbuffer


def pixels_of(device, surface):
    """Return a surface's pixels by a blit, and check that a download gives the same."""
    width, height = surface.size
    texture = framebuffers.resolve(device, "test", surface, filled=True)
    found = []
    for each in [framebuffers.of_texture(device, texture)] + [surface] * surface.readable:
        pixels = np.empty((height, width, 4), np.uint8)
        buffer = Buffer(device, pixels.nbytes)
        framebuffers.download(device, each, buffer, width, (range(width), range(height)))
        buffer.read_into(pixels)
        found.append(pixels)
    np.testing.assert_array_equal(found[0], found[-1])
    return found[0]


@pytest.mark.parametrize("samples", [0, 4])
def test_each_attachment_and_a_part_of_it(ctx, device, samples):
    framebuffer = ctx.framebuffer([renderbuffer_of(ctx, each, samples) for each in PICTURES])
    with hostile_state(ctx), device.guard:
        for index, picture in enumerate(PICTURES):
            surface = framebuffers.inspect(
                device, framebuffer.glo, colour=GL.COLOR_ATTACHMENT0 + index
            )
            assert (surface.size, surface.multisampled) == (SIZE, samples > 0)
            np.testing.assert_array_equal(pixels_of(device, surface), picture)
            part = surface._replace(corner=(2, 1), size=(5, 4))
            np.testing.assert_array_equal(pixels_of(device, part), picture[1:5, 2:7])


def test_replacing_a_part_of_one_attachment_leaves_the_rest(ctx, device):
    textures = [ctx.texture(SIZE, 4, each) for each in PICTURES]
    framebuffer = ctx.framebuffer(textures)
    with hostile_state(ctx), device.guard:
        first, second = (
            framebuffers.inspect(device, framebuffer.glo, colour=GL.COLOR_ATTACHMENT0 + index)
            for index in range(2)
        )
        texture = framebuffers.resolve(device, "test", first._replace(size=(3, 2)), filled=True)
        framebuffers.replace(device, second._replace(corner=(4, 5), size=(3, 2)), texture)
    expected = np.array(PICTURES)
    expected[1, 5:7, 4:7] = PICTURES[0][:2, :3]
    assert [each.read() for each in textures] == [each.tobytes() for each in expected]
    framebuffer.use()
    assert ask("GetIntegerv", GL.DRAW_BUFFER0 + 2)[0] == GL.COLOR_ATTACHMENT0 + 2


def test_a_mipmap_level_and_a_multisampled_texture(ctx, device):
    texture = ctx.texture((18, 14), 4)
    texture.build_mipmaps()
    texture.write(PICTURES[0], level=1)
    smooth = ctx.framebuffer(ctx.texture(SIZE, 4, samples=4))
    smooth.clear(1, 0, 1, 1)
    framebuffer = ctx.framebuffer(texture)
    framebuffer.use()
    gl("FramebufferTexture", GL.DRAW_FRAMEBUFFER, GL.COLOR_ATTACHMENT0, texture.glo, 1)
    with device.guard:
        np.testing.assert_array_equal(pixels_of(device, framebuffers.current(device)), PICTURES[0])
        surface = framebuffers.inspect(device, smooth.glo)
        assert (pixels_of(device, surface) == (255, 0, 255, 255)).all()


def test_the_screen_gets_a_framebuffers_picture(ctx):
    source = ctx.framebuffer(renderbuffer_of(ctx, PICTURES[0] | np.uint8([0, 0, 0, 255])))
    target = ctx.simple_framebuffer(SIZE)
    target.use()
    tb.to_screen(source)
    assert target.read() == PICTURES[0][..., :3].tobytes()


def test_refusals_leave_no_error(ctx, device):
    renderbuffer, layers = ctx.renderbuffer(SIZE), ctx.texture_array((*SIZE, 2), 4)
    framebuffer, layered = ctx.framebuffer(renderbuffer), ctx.simple_framebuffer(SIZE)
    layered.use()
    gl("FramebufferTexture", GL.DRAW_FRAMEBUFFER, GL.COLOR_ATTACHMENT0, layers.glo, 0)
    cases = [
        (framebuffer, {"depth": True}, "no depth attachment"),
        (framebuffer, {"colour": GL.COLOR_ATTACHMENT0 + 1}, "no colour attachment 1"),
        (framebuffer, {"colour": GL.COLOR_ATTACHMENT0 + 99}, "no colour attachment 99"),
        (layered, {}, "not an ordinary 2D texture"),
    ]
    for subject, options, words in cases:
        with pytest.raises(tb.TexbridgeError, match=words), device.guard:
            framebuffers.inspect(device, subject.glo, **options)
    renderbuffer.release()
    with pytest.raises(tb.TexbridgeError, match="released"):
        tb.to_tensor(framebuffer)


def test_a_copy_puts_one_narrow_barrier(ctx, device):
    framebuffer = ctx.simple_framebuffer(SIZE)
    with device.guard, recorded("MemoryBarrier") as calls:
        surface = framebuffers.inspect(device, framebuffer.glo)
        framebuffers.resolve(device, "test", surface, filled=True)
    assert calls == [("MemoryBarrier", GL.FRAMEBUFFER_BARRIER_BIT)]
