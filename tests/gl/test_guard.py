"""The guard: what it costs, and what is left of a call that was interrupted."""

import sys
import threading

import moderngl
import numpy as np
import pytest

import texbridge as tb
from support.host_state import gl, hostile_state, snapshot
from support.interrupts import at_every_line
from support.pictures import noise, texture_of
from texbridge.gl import native

PICTURE = noise((6, 8, 4))


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("source", ["texture", "renderbuffer"])
@pytest.mark.parametrize("direct", [True, False], ids=["direct state access", "binding"])
@pytest.mark.sweep
def test_an_interrupt_at_any_line_leaves_the_host_whole(ctx, device, monkeypatch, source, direct):
    monkeypatch.setattr(device, "direct_state_access", direct and device.direct_state_access)
    picture, target = texture_of(ctx, PICTURE), ctx.simple_framebuffer((8, 6))
    if source == "renderbuffer":
        picture = tb.to_render_texture(picture, ctx.simple_framebuffer((8, 6)))

    def convert():
        tb.to_render_texture(picture, target)

    def check():
        assert snapshot() == before
        assert not device.guard.is_open_here()
        tb.to_render_texture(255 - PICTURE, target)
        convert()
        assert snapshot() == before
        np.testing.assert_array_equal(tb.to_image(target), PICTURE)

    with hostile_state(ctx):
        before = snapshot()
        convert()
        at_every_line(convert, check)


def test_a_block_whose_exit_is_never_called_is_still_undone(ctx, device):
    """`with` calls nothing if the interrupt comes between the block's last line and its exit."""
    buffer, before = ctx.buffer(reserve=4), snapshot()

    def block():
        with device.guard as state:
            with device.guard:
                state.bind_buffer(0x8F36, buffer.glo)
            assert snapshot() != before

    def trace(frame, event, _):
        if frame.f_code is not block.__code__:
            return None
        lines.append(frame.f_lineno)
        if event == "line" and lines.count(lines[1:2] and lines[1]) == 2:
            raise KeyboardInterrupt
        return trace

    lines = []
    sys.settrace(trace)
    with pytest.raises(KeyboardInterrupt):
        try:
            block()
        finally:
            sys.settrace(None)
    assert snapshot() == before


@pytest.mark.skipif(sys.platform != "linux", reason="it makes an EGL context")
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_an_interrupt_gives_the_hosts_context_back(ctx):
    texture = texture_of(ctx, PICTURE)
    with native.suspended():
        host = moderngl.create_context(430, standalone=True, backend="egl")
        handle = native.current_handle()

        def check():
            assert native.current_handle() == handle
            np.testing.assert_array_equal(tb.to_image(texture), PICTURE)

        check()
        at_every_line(lambda: tb.to_image(texture), check)
        native.unbind()
        host.release()


def test_a_refused_thread_leaves_the_guard_free(ctx, device):
    errors = []

    def enter():
        with pytest.raises(tb.TexbridgeError, match="another thread") as error, device.guard:
            gl("Flush")
        errors.append(error)

    thread = threading.Thread(target=enter)
    thread.start()
    thread.join()
    assert errors
    np.testing.assert_array_equal(tb.to_image(PICTURE), PICTURE)


def test_a_call_on_a_texture_verifies_its_context_once(ctx, device, monkeypatch):
    texture, checks = texture_of(ctx, PICTURE), []
    target = tb.to_render_texture(texture)
    real = device.context.is_current
    monkeypatch.setattr(device.context, "is_current", lambda: checks.append(1) or real())
    x = tb.to_tensor(texture)
    assert len(checks) == 1
    tb.to_render_texture(x, target)
    assert len(checks) == 2
