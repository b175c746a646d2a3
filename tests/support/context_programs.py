"""Programs with several contexts. Run as `python context_programs.py NAME ARGUMENTS...`."""

import ctypes
import gc
import sys
import threading
import time

import glfw
import moderngl
import numpy as np
from numpy.testing import assert_array_equal

import texbridge as tb
from support import hosts
from support.host_state import ask, get_error, gl, live_objects, snapshot
from support.hosts import SIZE, Painter, bound_pixels, glfw_window, refused, screen_pixels
from support.interrupts import at_every_line
from support.pictures import noise, texture_of
from support.tensor_tools import recorded
from texbridge.gl import glvnd, native

PICTURE = noise((SIZE[1], SIZE[0], 3), seed=3)
DRAW_FRAMEBUFFER = 0x8CA9
X11 = {"libgl": native.GL_LIBRARY, "libx11": "libX11.so.6"}


def on_gpu(picture=PICTURE):
    return tb.to_tensor(picture, dtype="uint8")


def with_each_frame(host, check):
    """Run one of the programs in hosts.py, and `check(size)` before each of its frames."""
    frame = Painter.frame

    def checked_frame(painter, size):
        check(size)
        return frame(painter, size)

    Painter.frame = checked_frame
    getattr(hosts, f"in_{host}")()
    Painter.frame = frame
    assert hosts.visits[-2:] == [SIZE, hosts.RESIZED]


# Headless work, then a window


def window_after_moderngl_objects(host):
    ctx, texture = tb.context(), tb.load_texture(PICTURE)
    assert texture.read() == PICTURE[::-1].tobytes()
    framebuffer = ctx.simple_framebuffer((2, 2))
    framebuffer.clear(1, 0, 1, 1)

    def check(_):
        handle, state = native.current_handle(), snapshot()
        assert tb.context() is not ctx
        assert_array_equal(tb.to_image(texture), PICTURE)
        assert (on_gpu(framebuffer).numpy() == (255, 0, 255, 255)).all()
        with ctx:
            assert texture.read() == PICTURE[::-1].tobytes()
        assert (native.current_handle(), snapshot()) == (handle, state)

    for _ in range(2):
        with_each_frame(host, check)
        assert_array_equal(tb.to_image(texture), PICTURE)
    if host in ("glfw", "pygame"):  # The others keep a context of their own current.
        assert tb.context() is ctx
        assert texture.read() == PICTURE[::-1].tobytes()


def window_after_tensors(host, driver="this"):
    if driver == "another":
        glvnd.can_hide = lambda: False
    read, pending = [on_gpu(), on_gpu()], [on_gpu().readback(), on_gpu().readback()]
    assert_array_equal(on_gpu().numpy()[0], PICTURE)

    def check(_):
        assert_array_equal(read.pop().numpy()[0], PICTURE)
        assert_array_equal(pending.pop().result()[0], PICTURE)

    with_each_frame(host, check)
    assert_array_equal(on_gpu().numpy()[0], PICTURE)


def moderngl_objects_on_another_driver(first):
    """A context that cannot be hidden must stay current once the user holds one of its objects."""
    glvnd.can_hide = lambda: False
    x = on_gpu()
    assert not native.current_handle()
    if first == "context":
        assert tb.context().buffer(b"mine").read() == b"mine"
    elif first == "bind":
        with x.bind(readonly=True) as buffer:
            assert buffer.read() == PICTURE.tobytes()
    elif first == "load_texture":
        assert tb.load_texture(PICTURE).read() == PICTURE[::-1].tobytes()
    else:
        assert tb.to_render_texture(x, format="rgb8").read() == PICTURE[::-1].tobytes()
    tb.context().release()
    hosts.in_glfw()


def headless_objects_in_a_window():
    drawn, bound, kept = on_gpu(), on_gpu(), on_gpu()
    texture, layers = tb.load_texture(PICTURE), tb.context().texture_array((2, 2, 2), 4)
    swizzled = tb.load_texture(PICTURE[..., ::-1])
    swizzled.swizzle = "BGR1"
    glfw_window()
    ctx = tb.context()
    for thing in (drawn, texture, swizzled):
        ctx.clear()
        tb.to_screen(thing)
        assert_array_equal(bound_pixels(SIZE), PICTURE)
    with bound.bind(readonly=True) as buffer:
        assert (buffer.ctx, buffer.read()) == (ctx, PICTURE.tobytes())
    for thing in (kept, texture):
        assert tb.to_render_texture(thing, ctx.texture(SIZE, 3)).read() == PICTURE[::-1].tobytes()
    refused(lambda: on_gpu([texture, tb.load_texture(PICTURE)]), "than the headless one")
    assert_array_equal(on_gpu([on_gpu(texture), tb.load_texture(PICTURE)]), [PICTURE] * 2)
    assert_array_equal(on_gpu([tb.load_texture(PICTURE), texture, texture]), [PICTURE] * 3)
    refused(lambda: tb.to_screen(layers), "tb.to_tensor() first")


def a_thread_with_its_own_window():
    x = on_gpu()
    thread = threading.Thread(target=lambda: (on_gpu().numpy(), hosts.in_glfw()))
    thread.start()
    thread.join()
    assert len(hosts.visits) == 2
    assert_array_equal(x.numpy()[0], PICTURE)


def releasing_headless(when):
    headless, x = tb.context(), on_gpu()
    if when == "before":
        headless.release()
    glfw_window()
    painter, handle = Painter(tb.context()), native.current_handle()
    headless.release()
    assert native.current_handle() == handle
    painter.frame(SIZE)
    refused(x.numpy, "was released")


def no_window():
    refused(lambda: tb.to_screen(PICTURE), "no window")
    ctx = tb.context()
    refused(lambda: tb.to_tensor(ctx.detect_framebuffer(0)), "no window")
    framebuffer = ctx.simple_framebuffer(SIZE, 3)
    framebuffer.use()
    tb.to_screen(PICTURE)
    assert framebuffer.read() == PICTURE[::-1].tobytes()
    ctx.release()
    moderngl.create_context(430, standalone=True, **({} if sys.platform == "win32" else X11))
    refused(lambda: tb.to_screen(PICTURE), "no window")


# Several windows


def unrelated_windows():
    windows = [(glfw_window(), Painter(tb.context()), on_gpu()) for _ in range(2)]
    for window, painter, _ in windows * 2:
        glfw.make_context_current(window)
        painter.frame(SIZE)
    refused(lambda: tb.to_tensor(windows[0][1].texture), "another GL context")
    refused(windows[0][2].numpy, "another GL context")


def a_new_window_at_an_old_address():
    x = None
    for seed in range(6):
        window = glfw_window()
        if x is not None:
            refused(x.numpy, "context")
        x = on_gpu(noise((4, 4, 3), seed=seed))
        assert_array_equal(x.copy().numpy()[0], noise((4, 4, 3), seed=seed))
        glfw.destroy_window(window)


class GlfwWindows:
    first = None

    def open(self):
        window = glfw_window(share=self.first)
        self.first = self.first or window
        return window

    use, close = staticmethod(glfw.make_context_current), staticmethod(glfw.destroy_window)


class PygletWindows:
    open = staticmethod(hosts.pyglet_window)
    use = staticmethod(lambda window: window.switch_to())
    close = staticmethod(lambda window: window.close())


def shared_objects():
    """Count the objects that hold memory. Mesa also shares our two empty framebuffers a window."""
    return live_objects() | {"Framebuffer": 0}


def sharing_windows(toolkit):
    windows = GlfwWindows() if toolkit == "glfw" else PygletWindows()
    first = windows.open()
    ctx, ours, texture = tb.context(), on_gpu(), tb.load_texture(PICTURE)
    framebuffer, counts = ctx.simple_framebuffer(SIZE), []
    for index in range(4):
        second = windows.open()
        for thing in (ours, texture):  # The first of these calls is how we meet the window.
            gl("Clear", 0x4000)
            tb.to_screen(thing)
            assert_array_equal(bound_pixels(SIZE), PICTURE)
        refused(lambda: tb.to_tensor(framebuffer), "never share framebuffers")
        refused(lambda: tb.to_tensor(ctx.screen), "never share framebuffers")
        theirs, their_texture = on_gpu(tb.context().screen), tb.to_render_texture(ours)
        tb.to_tensor(PICTURE, size=(512, 512))
        if index % 2:
            tb.context().release()
        windows.close(second)
        windows.use(first)
        assert tb.context() is ctx
        with recorded("WaitSync") as waits:
            assert_array_equal(theirs.numpy()[0, ..., :3], PICTURE)
        assert len(waits) == 1, "a GPU needs a fence between the work of two contexts"
        if not index % 2:
            assert_array_equal(np.asarray(tb.to_image(their_texture))[..., :3], PICTURE)
        del theirs, their_texture
        gc.collect()
        tb.to_render_texture(ours, framebuffer)
        assert framebuffer.read() == PICTURE[::-1].tobytes()
        counts.append(shared_objects())
    assert counts[1] == counts[2] == counts[3], counts


def sharing_windows_with_the_hosts_wrappers():
    first, ctx = glfw_window(), moderngl.create_context()
    ours = texture_of(ctx, PICTURE)
    second = glfw_window(share=first)
    tb.to_screen(ours)
    assert_array_equal(screen_pixels(ctx), PICTURE)  # moderngl's first context serves any window.
    late = texture_of(moderngl.create_context(), 255 - PICTURE)
    glfw_window(share=second)
    unmet = texture_of(moderngl.create_context(), PICTURE)
    glfw.make_context_current(first)
    assert_array_equal(tb.to_image(late), 255 - PICTURE)
    refused(lambda: tb.to_image(unmet), "call tb.context() once")


def sharing_windows_one_after_another():
    """pyglet's hidden window keeps the objects alive, although we never meet its context."""
    counts = []
    for _ in range(4):
        window = hosts.pyglet_window()
        assert_array_equal(tb.to_image(tb.to_tensor(PICTURE)), PICTURE)
        counts.append(shared_objects())
        window.close()
    assert counts[1] == counts[2] == counts[3], counts


def sharing_windows_on_two_threads():
    first = glfw_window()
    second = glfw_window(share=first)
    glfw.make_context_current(None)
    right = []

    def work(window, seed):
        glfw.make_context_current(window)
        picture = noise((20, 30, 3), seed=seed)
        for scale in (1, 2) * 40:
            x = tb.to_tensor(picture, scale=scale * seed).numpy()[0]
            right.append(np.allclose(x, picture / 255 * scale * seed, atol=1e-5))
        glfw.make_context_current(None)

    work(first, 1)
    sys.setswitchinterval(1e-5)
    threads = [threading.Thread(target=work, args=each) for each in ((first, 2), (second, 3))]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert right == [True] * 240


# The screen


def the_screen_beside_an_offscreen_pass():
    glfw_window()
    ctx = tb.context()
    tb.to_screen(PICTURE)
    offscreen = ctx.simple_framebuffer(SIZE, 3)
    offscreen.use()
    offscreen.clear(1, 1, 1)
    assert_array_equal(screen_pixels(ctx), PICTURE)
    tb.to_screen(ctx.screen)
    assert offscreen.read() == PICTURE[::-1].tobytes()
    tb.to_render_texture(255 - PICTURE, offscreen)
    ctx.screen.use()
    tb.to_screen(offscreen)
    assert_array_equal(bound_pixels(SIZE), 255 - PICTURE)

    gl("DrawBuffer", 0x0404)  # GL_FRONT
    tb.to_screen(PICTURE[::-1])
    state = snapshot()
    assert_array_equal(screen_pixels(ctx), PICTURE[::-1])
    assert snapshot() == state


def a_first_call_with_a_multisampled_texture_bound():
    glfw_window()
    texture, framebuffer = ask("GenTextures", 1)[0], ask("GenFramebuffers", 1)[0]
    gl("BindTexture", 0x9100, texture)  # GL_TEXTURE_2D_MULTISAMPLE
    gl("TexStorage2DMultisample", 0x9100, 4, 0x8058, *SIZE, 1)
    gl("BindFramebuffer", DRAW_FRAMEBUFFER, framebuffer)
    gl("FramebufferTexture", DRAW_FRAMEBUFFER, 0x8CE0, texture, 0)
    state, ctx = snapshot(), tb.context()
    assert (ctx.error, snapshot()) == ("GL_NO_ERROR", state)
    tb.to_screen(PICTURE)
    assert_array_equal(screen_pixels(ctx), PICTURE)


def the_screen_in_qt(kind):
    from PySide6.QtOpenGL import QOpenGLWindow
    from PySide6.QtOpenGLWidgets import QOpenGLWidget

    painted = []

    class Surface(QOpenGLWindow if kind == "window" else QOpenGLWidget):
        def paintGL(self):
            ctx, expected = tb.context(), (self.height(), self.width(), 3)
            gl("ClearColor", *map(ctypes.c_float, (1, 0, 1, 1)))
            gl("Clear", 0x4100)
            assert_array_equal(screen_pixels(ctx), np.full(expected, (255, 0, 255)))
            assert (tb.to_tensor(ctx.screen, depth=tb.Depth(1, 9)).numpy() > 8.99).all()
            if kind != "window":
                ctx.simple_framebuffer((4, 4)).use()
                refused(lambda: screen_pixels(ctx), "no window")
                gl("BindFramebuffer", DRAW_FRAMEBUFFER, self.defaultFramebufferObject())
            painted.append(screen_pixels(ctx).shape == expected)

    application, format = hosts.qt_application()
    format.setDepthBufferSize(24)
    format.setSamples(4 if kind == "multisampled" else 0)
    surface = Surface(QOpenGLWindow.PartialUpdateBlit) if kind == "window" else Surface()
    surface.setFormat(format)
    surface.resize(*SIZE)
    surface.show()
    for _ in range(500):
        application.processEvents()
        time.sleep(0 if painted else 0.02)
    assert painted and all(painted)


def an_interrupt_in_the_first_call(place):
    windows = []

    def start_again():
        if place == "headless":
            tb.context().release()
            native.unbind()
        else:
            windows.append(
                glfw_window(share=windows[0] if place == "sharing" and windows else None)
            )
            if len(windows) > 2:
                glfw.destroy_window(windows.pop(1))

    def check():
        out = on_gpu(np.zeros((1, 1, 3), np.uint8))
        tb.to_tensor(tb.context().texture((1, 1), 3, b"abc"), out=out)
        assert out.numpy().tobytes() == b"abc"
        start_again()

    start_again()
    at_every_line(tb.context, check, once_each=True)


def gles():
    glfw.init()
    glfw.window_hint(glfw.CLIENT_API, glfw.OPENGL_ES_API)
    if hosts.ON_EGL:
        glfw.window_hint(glfw.CONTEXT_CREATION_API, glfw.EGL_CONTEXT_API)
    for major, minor in ((2, 0), (3, 1)):
        glfw.window_hint(glfw.CONTEXT_VERSION_MAJOR, major)
        glfw.window_hint(glfw.CONTEXT_VERSION_MINOR, minor)
        glfw.make_context_current(glfw.create_window(*SIZE, "host", None, None))
        refused(tb.context, "is OpenGL ES")
        refused(on_gpu, "setRenderableType")
        assert get_error() == 0


def show_inside_glfw():
    window = glfw_window(RESIZABLE=False)
    painter = Painter(tb.context())
    painter.frame(SIZE)
    x, state = tb.to_tensor(painter.texture, dtype="uint8"), snapshot()
    tb.show(x, frames=1)
    tb.show(painter.texture, frames=1)
    assert snapshot() == state
    assert not glfw.window_should_close(window)
    painter.frame(SIZE)
    np.testing.assert_array_equal(tb.to_image(x), painter.picture)
    second = glfw.create_window(*SIZE, "with the same hints", None, None)
    assert not glfw.get_window_attrib(second, glfw.RESIZABLE)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
    print("passed")
