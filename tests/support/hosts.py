"""Programs that host texbridge in each toolkit. Run as `python hosts.py NAME`, with a display."""

import os
import sys

import moderngl
import numpy as np

import texbridge as tb
from support.host_state import ask, get_error, gl, snapshot
from support.pictures import noise, texture_of

SIZE, RESIZED = (160, 64), (210, 90)  # Windows has no narrower windows.
VERTEX = """#version 330
out vec2 uv;
void main() {
    uv = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    gl_Position = vec4(uv * 1.7 - 0.9, 0, 1);
}
"""
FRAGMENT = """#version 330
uniform sampler2D picture;
in vec2 uv;
out vec4 colour;
void main() { colour = texture(picture, uv); }
"""
visits = []
ON_EGL = os.environ.get("HOST_API") == "egl"


def bound_pixels(size):
    """Read what the host is drawing into, with no help from moderngl or texbridge."""
    gl("BindFramebuffer", 0x8CA8, ask("GetIntegerv", 0x8CA6)[0])
    pixels = np.empty((size[1], size[0], 4), np.uint8)
    gl("ReadPixels", 0, 0, *size, 0x1908, 0x1401, pixels.ctypes.data)
    return pixels[::-1, :, :3]


def screen_pixels(ctx):
    return tb.to_tensor(ctx.screen, channels=3, dtype="uint8").numpy()[0]


class Painter:
    """A host's own drawing. It sets its state once, so whatever we disturb shows in its picture."""

    def __init__(self, ctx):
        self.ctx = ctx
        self.picture = noise((16, 24, 4), seed=len(visits))
        self.texture = texture_of(ctx, self.picture)
        self.triangle = ctx.vertex_array(ctx.program(VERTEX, FRAGMENT), [])

    def draw(self):
        gl("Clear", 0x4000)
        gl("DrawArrays", 4, 0, 3)

    def frame(self, size):
        self.texture.use(0)
        self.ctx.enable(moderngl.BLEND)
        self.ctx.blend_func = moderngl.ONE, moderngl.SRC_ALPHA
        gl("Viewport", 0, 0, *size)
        self.triangle.render(vertices=3)
        self.draw()
        alone, state = bound_pixels(size), snapshot()
        assert len(np.unique(alone)) > 100

        x = tb.to_tensor(self.texture)
        np.testing.assert_allclose(x.readback().result()[0], self.picture / 255, atol=1e-6)
        back = tb.to_render_texture(tb.Tensor(1 - x.numpy()), lut=tb.Lut.identity())
        expected = np.dstack([255 - self.picture[..., :3], 255 - self.picture[..., 3]])
        np.testing.assert_array_equal(tb.to_image(back), expected)
        whole = noise((size[1], size[0], 3))
        tb.to_screen(whole)
        assert snapshot() == state
        np.testing.assert_array_equal(bound_pixels(size), whole)
        np.testing.assert_array_equal(screen_pixels(self.ctx), whole)
        tb.to_render_texture(255 - whole, self.ctx.screen)
        assert snapshot() == state
        np.testing.assert_array_equal(bound_pixels(size), 255 - whole)

        self.draw()
        np.testing.assert_array_equal(bound_pixels(size), alone)
        assert get_error() == 0
        visits.append(size)
        return x


def glfw_window(size=SIZE, share=None, **hints):
    import glfw

    assert glfw.init()
    hints = {"CONTEXT_VERSION_MAJOR": 4, "CONTEXT_VERSION_MINOR": 3} | hints
    if ON_EGL:
        hints["CONTEXT_CREATION_API"] = glfw.EGL_CONTEXT_API
    for name, value in (hints | {"OPENGL_PROFILE": glfw.OPENGL_CORE_PROFILE}).items():
        glfw.window_hint(getattr(glfw, name), value)
    window = glfw.create_window(*size, "host", None, share)
    glfw.make_context_current(window)
    return window


def in_glfw():
    import glfw

    window = glfw_window()
    painter = Painter(tb.context() if ON_EGL else moderngl.create_context())
    painter.frame(SIZE)
    glfw.set_window_size(window, *RESIZED)
    while glfw.get_framebuffer_size(window) != RESIZED:
        glfw.poll_events()
    glfw.swap_buffers(window)
    painter.frame(RESIZED)
    glfw.terminate()
    return painter


def in_moderngl_window():
    import moderngl_window

    kind = moderngl_window.get_local_window_cls("pyglet")
    window = kind(size=SIZE, gl_version=(4, 3), aspect_ratio=None)
    moderngl_window.activate_context(window=window)
    window.use()
    painter = Painter(window.ctx)
    assert tb.context() is window.ctx
    painter.frame(SIZE)
    window.size = RESIZED
    for _ in range(2):
        window.swap_buffers()
    painter.frame(RESIZED)
    window.close()
    window.destroy()
    return painter


def in_pygame():
    import pygame

    pygame.display.init()
    pygame.display.gl_set_attribute(pygame.GL_CONTEXT_MAJOR_VERSION, 4)
    pygame.display.gl_set_attribute(pygame.GL_CONTEXT_MINOR_VERSION, 3)
    pygame.display.gl_set_attribute(pygame.GL_CONTEXT_PROFILE_MASK, pygame.GL_CONTEXT_PROFILE_CORE)
    window = pygame.Window(size=SIZE, opengl=True, resizable=True)
    painter = Painter(tb.context())
    painter.frame(SIZE)
    window.size = RESIZED
    pygame.event.pump()
    window.flip()
    painter.frame(RESIZED)
    window.destroy()
    pygame.display.quit()
    return painter


def pyglet_window():
    import pyglet

    config = pyglet.gl.Config(major_version=4, minor_version=3, double_buffer=True)
    return pyglet.window.Window(*SIZE, config=config, resizable=True)


def in_pyglet():
    import pyglet

    window = pyglet_window()
    picture = noise((8, 8, 4))
    own = pyglet.image.ImageData(8, 8, "RGBA", picture[::-1].tobytes()).get_texture()
    sprite = pyglet.sprite.Sprite(own, 10, 10)

    def drawn():
        window.clear()
        sprite.draw()
        return bound_pixels(SIZE)

    window.dispatch_events()
    alone = drawn()
    x = tb.to_tensor(tb.wrap_texture(own.id), dtype="uint8")
    np.testing.assert_array_equal(x.numpy()[0], picture)
    assert alone.any()
    np.testing.assert_array_equal(drawn(), alone)

    painter = Painter(tb.context())
    painter.frame(SIZE)
    window.set_size(*RESIZED)
    window.dispatch_events()
    window.flip()
    painter.frame(RESIZED)
    sprite.delete()
    own.delete()
    window.close()
    return painter


def qt_application():
    """Return the application, and the format that the manual recommends."""
    from PySide6.QtGui import QSurfaceFormat
    from PySide6.QtWidgets import QApplication

    format = QSurfaceFormat()
    format.setRenderableType(QSurfaceFormat.OpenGL)
    format.setVersion(4, 3)
    format.setProfile(QSurfaceFormat.CoreProfile)
    return QApplication.instance() or QApplication(["host"]), format


def in_qt():
    from PySide6.QtOpenGLWidgets import QOpenGLWidget
    from shiboken6 import delete

    class Widget(QOpenGLWidget):
        def initializeGL(self):
            self.painter = Painter(tb.context())

        def paintGL(self):
            size = self.width(), self.height()
            if size not in visits[first:]:
                assert ask("GetIntegerv", 0x8CA6)[0] == self.defaultFramebufferObject() != 0
                self.painter.frame(size)
            tb.to_screen(noise((size[1], size[0], 3), seed=9))

    first = len(visits)
    application, format = qt_application()
    widget = Widget()
    widget.setFormat(format)
    for width, height in (SIZE, RESIZED):
        widget.resize(width, height)
        widget.show()
        application.processEvents()
        image = widget.grabFramebuffer()
        bgra = np.frombuffer(image.constBits(), np.uint8).reshape(height, width, 4)
        np.testing.assert_array_equal(bgra[..., 2::-1], noise((height, width, 3), seed=9))
    painter = widget.painter
    widget.close()
    delete(widget)
    return painter


def refused(action, words):
    try:
        action()
    except tb.TexbridgeError as error:
        assert words in str(error), error
    else:
        raise AssertionError("it was not refused")


def close_and_reopen(host):
    for _ in range(3):
        old = host()
    assert visits == [SIZE, RESIZED] * 3, visits
    if host in (in_pyglet, in_moderngl_window):  # pyglet's hidden window shares with them all.
        np.testing.assert_array_equal(tb.to_image(old.texture), old.picture)
    else:
        refused(lambda: tb.to_tensor(old.texture), "context")


if __name__ == "__main__":
    close_and_reopen(globals()[sys.argv[1]])
    print("passed")
