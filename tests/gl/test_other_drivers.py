"""Drivers that cannot run here. Each test plays the part of one that is strict, or faulty."""

import ctypes
import os
from types import SimpleNamespace

import numpy as np
import pytest
from glcontext import egl

import texbridge as tb
from support.host_state import gl, hostile_state, snapshot
from support.pictures import noise, picture_of, texture_of
from support.tensor_tools import on_another_thread, on_gpu, recorded, replaced
from support.windows import ROOT, python
from support.windows import display as display
from texbridge.gl import constants as GL
from texbridge.gl import device as device_module
from texbridge.gl import headless, staging
from texbridge.gl.context import current_device
from texbridge.gl.signatures import SIGNATURES
from texbridge.gl.tuning import GPU

PICTURE = noise((6, 8, 4))
TEXTURE_TARGET = 0x1006
QUERIES = [name for name in SIGNATURES if name.startswith("Get") and name.endswith("v")]


def refuse():
    """Do as GL does for a query that it does not know: set its error flag, and write nothing."""
    gl("Enable", 0)


def foreign_framebuffer(ctx, attachment):
    own = ctx.framebuffer(attachment)
    found = ctx.detect_framebuffer(own.glo)
    ctx.clear_errors()  # moderngl leaves one where it meets a multisampled texture
    return found


@pytest.mark.parametrize("samples", [0, 4])
def test_intel_on_windows_does_not_tell_a_textures_target(ctx, samples):
    def get(real, name, what, answer):
        return refuse() if what == TEXTURE_TARGET else real(name, what, answer)

    texture = ctx.texture((8, 6), 4, samples=samples)
    framebuffer = foreign_framebuffer(ctx, texture)
    with replaced(GetTextureParameteriv=get):
        tb.to_render_texture(PICTURE, framebuffer)
        for source in (framebuffer, tb.wrap_texture(texture.glo)):
            np.testing.assert_array_equal(tb.to_image(source), PICTURE)


@pytest.mark.parametrize("direct", [True, False], ids=["direct state access", "binding"])
def test_any_query_that_fails_is_an_error_and_never_the_answer_before(
    ctx, device, monkeypatch, tuning, direct
):
    monkeypatch.setattr(device, "direct_state_access", direct)
    source, target = texture_of(ctx, PICTURE), ctx.texture((8, 6), 4)
    layers = ctx.texture_array((8, 6, 2), 4)
    framebuffer = foreign_framebuffer(ctx, ctx.renderbuffer((8, 6)))

    def convert():
        tb.to_tensor(layers)
        tb.to_render_texture(tb.to_tensor(source), framebuffer)
        tb.to_render_texture(framebuffer, target)

    def fail_in_turn(real, *arguments):
        return refuse() if next(countdown) == 0 else real(*arguments)

    with hostile_state(ctx):
        before = snapshot()
        convert()
        with recorded(*QUERIES) as queries:
            convert()
        assert len(queries) > 40
        for failing in range(len(queries)):
            countdown = iter(range(failing, -1000, -1))
            with (
                replaced(**dict.fromkeys(QUERIES, fail_in_turn)),
                pytest.raises(tb.TexbridgeError, match=r"did not answer.*0x0500"),
            ):
                convert()
            assert ctx.error == "GL_NO_ERROR"
        assert snapshot() == before
    np.testing.assert_array_equal(picture_of(target), PICTURE)


def test_windows_drivers_break_direct_state_access_on_buffers(monkeypatch):
    monkeypatch.setattr(device_module, "sys", SimpleNamespace(platform="win32"))
    broken = [name for name in SIGNATURES if "NamedBuffer" in name] + ["CreateBuffers"]
    picture = noise((200, 300, 4))  # It is large enough to be staged.

    def work():
        ctx, current_device().tuning = tb.context(), GPU
        with replaced(**dict.fromkeys(broken, lambda *_: None)):
            tensor = tb.to_tensor(picture, dtype="uint8").copy()
            np.testing.assert_array_equal(tensor.readback().result()[0], picture)
            np.testing.assert_array_equal(tb.to_image(tensor, format="rgb8"), picture[..., :3])
            tensor.fill(3)
            assert (tensor.numpy() == 3).all()
        assert ctx.error == "GL_NO_ERROR"

    on_another_thread(work)  # Its context has no buffers yet.


@pytest.mark.parametrize("stencil_bits", [0, 8])
def test_a_windows_stencil_is_not_told_with_its_depth(display, stencil_bits):
    program = ROOT / "tests" / "support" / "strict_window.py"
    assert python(program, stencil_bits, env=display).stdout == "passed\n"


@pytest.mark.parametrize(
    "store",
    [
        lambda tensor: tensor.astype("int32"),
        lambda tensor: tensor.to_layout("NCHW"),
        lambda tensor: tensor.reshape((1, 3, 8, 8)).to_layout("NCHW"),
        lambda tensor: tensor.roll(1, 2),
    ],
    ids=["cast", "channels", "permute", "roll"],
)
def test_a_store_waits_for_earlier_fetches_from_its_buffer(ctx, device, monkeypatch, store):
    monkeypatch.setattr(device, "tuning", GPU)
    tensor, shown = (on_gpu(noise((6, 8, 4), np.float32)) for _ in range(2))
    tb.to_render_texture(shown)
    shown.release()  # Its buffer goes to the pool, while a GPU may still be reading it.
    with recorded("MemoryBarrier", "BindBuffersRange") as calls:
        store(tensor)
    (first, bits), (second, *_) = calls[:2]
    assert (first, second) == ("MemoryBarrier", "BindBuffersRange")
    assert bits & GL.SHADER_STORAGE_BARRIER_BIT


WRITES = {
    "to_tensor": lambda tensor: tb.to_tensor(PICTURE, out=tensor),
    "upload": lambda tensor: tensor.upload(PICTURE),
    "copy": lambda tensor: tensor.upload(on_gpu(PICTURE)),
    "cast": lambda tensor: tensor.upload(on_gpu(PICTURE.astype(np.float16))),
    "fill": lambda tensor: tensor.fill(7),
}


@pytest.mark.parametrize("write", WRITES)
def test_a_host_that_keeps_its_buffer_mapped_sees_our_writes(ctx, device, tuning, write):
    """Without MAP_COHERENT_BIT, the mapping need show only what came before this barrier."""
    name, seen = device.gl.ask(device.gl.CreateBuffers, 1), []
    flags, dynamic_storage = GL.MAP_READ_BIT | GL.MAP_PERSISTENT_BIT, 0x100
    device.gl.NamedBufferStorage(name, PICTURE.size, None, flags | dynamic_storage)
    address = device.gl.MapNamedBufferRange(name, 0, PICTURE.size, flags)

    def barrier(real, bits):
        real(bits)
        if bits & GL.CLIENT_MAPPED_BUFFER_BARRIER_BIT:
            ctx.finish()
            seen.append(ctypes.string_at(address, PICTURE.size))

    buffer = ctx.external_buffer(name, PICTURE.size)
    with tb.Tensor.from_buffer(buffer, PICTURE.shape, "uint8") as tensor:
        with replaced(MemoryBarrier=barrier):
            WRITES[write](tensor)
        assert seen[-1] == (np.full_like(PICTURE, 7) if write == "fill" else PICTURE).tobytes()
    device.gl.delete(device.gl.DeleteBuffers, name)


def test_gl_4_3_does_not_know_the_barrier_for_mappings(ctx, monkeypatch):
    monkeypatch.setattr(staging, "can_stay_mapped", lambda _: False)
    tensor = tb.Tensor.from_buffer(ctx.buffer(reserve=PICTURE.size), PICTURE.shape, "uint8")
    with recorded("MemoryBarrier") as calls:
        tb.to_tensor(PICTURE, out=tensor)
    narrow = [bits for _, bits in calls if bits != GL.ALL_BARRIER_BITS]
    assert narrow and not any(bits & GL.CLIENT_MAPPED_BUFFER_BARRIER_BIT for bits in narrow)


@pytest.fixture
def creations(monkeypatch):
    """The settings and the environment with which each new headless context is made."""
    seen, create = [], egl.create_context

    def record(**settings):
        seen.append((settings, dict(os.environ)))
        return create(**settings)

    monkeypatch.setattr(egl, "create_context", record)
    return seen


def test_glcontexts_variables_do_not_override_our_choices(monkeypatch, creations):
    monkeypatch.setenv("GLCONTEXT_DEVICE_INDEX", "63")
    monkeypatch.setenv("GLCONTEXT_GLVERSION", "330")
    on_another_thread(lambda: tb.context(device=0))
    ((settings, _),) = creations
    assert (settings["device_index"], settings["glversion"]) == (headless.ranked_devices()[0], 430)


@pytest.mark.parametrize(("users", "ours"), [(None, "flushsync"), ("quiet", "quiet,flushsync")])
def test_only_zinks_submit_thread_is_stopped(monkeypatch, creations, users, ours):
    for name in ("GALLIUM_THREAD", "ZINK_DEBUG"):
        monkeypatch.delenv(name, raising=False)
    if users:
        monkeypatch.setenv("ZINK_DEBUG", users)
    before = dict(os.environ)
    on_another_thread(tb.context)
    ((_, environment),) = creations
    assert (environment["ZINK_DEBUG"], environment.get("GALLIUM_THREAD")) == (ours, None)
    assert os.environ == before
