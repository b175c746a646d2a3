"""A plain glfw app. texbridge needs no set-up in it: it uses whichever context is current."""

import functools
import itertools
import time

import click
import glfw
from PIL import Image, ImageDraw

import texbridge as tb
from common.command import check_output, picture_format, save

LINE = 26
BAR = 2 * LINE  # The status line and the hints, below the picture.
DARK = 22, 24, 29
KEYS = {getattr(glfw, f"KEY_{name.upper()}"): name for name in ("left", "right", "up", "down")}


class Window:
    """Something to draw into with `tb.to_screen`. Q or Escape closes it.

        with Window("hello", (640, 360)) as window:
            for seconds in window.frames():
                tb.to_screen(picture, viewport=window.area)

    `keys` holds the presses since the last frame, and the bar shows `status`.
    """

    def __init__(
        self, title, size, hints="", headless=False, frames=None, screenshot=None, overwrite=False
    ):
        if screenshot:
            picture_format(screenshot)
            check_output(screenshot, overwrite)
        self.area = 0, BAR, *size
        self.title, self.hints, self.status = title, hints, ""
        self.keys, self.paused = [], False
        self.headless, self.screenshot = headless, screenshot
        self.last_frame = frames or (1 if headless else None)

    def __enter__(self):
        size = self.area[2], self.area[3] + BAR
        if not self.headless:
            self._open(size)
        self.ctx = tb.context()
        self.target = self.ctx.simple_framebuffer(size) if self.headless else self.ctx.screen
        return self

    def __exit__(self, *_):
        if not self.headless:
            glfw.terminate()

    def _open(self, size):
        self.handle = None
        if glfw.init():
            for hint, value in {
                glfw.CONTEXT_VERSION_MAJOR: 4,
                glfw.CONTEXT_VERSION_MINOR: 3,
                glfw.OPENGL_PROFILE: glfw.OPENGL_CORE_PROFILE,
            }.items():
                glfw.window_hint(hint, value)
            self.handle = glfw.create_window(*size, self.title, None, None)
        if not self.handle:
            raise click.ClickException("Cannot open an OpenGL 4.3 window. Try --headless.")
        glfw.make_context_current(self.handle)
        glfw.swap_interval(1)
        glfw.set_window_size_limits(self.handle, 240, 160, glfw.DONT_CARE, glfw.DONT_CARE)
        glfw.set_char_callback(self.handle, lambda _, code: self.keys.append(chr(code).lower()))
        glfw.set_key_callback(self.handle, self._on_key)

    def _on_key(self, handle, key, scancode, action, modifiers):
        if key == glfw.KEY_ESCAPE:
            glfw.set_window_should_close(handle, True)
        elif key in KEYS and action != glfw.RELEASE:
            self.keys.append(KEYS[key])

    def frames(self):
        """Yield each frame's time in seconds. With a set number of frames, each takes 1/30."""
        seconds = elapsed = 0.0
        for number in itertools.count(1):
            began = time.perf_counter()
            closing = self._take_events() or number == self.last_frame
            seconds += 0 if self.paused else 1 / 30 if self.last_frame else elapsed
            self.target.use()
            self.target.clear(*(level / 255 for level in DARK), 1)
            yield seconds
            self.ctx.finish()  # The time that is shown includes the GPU's.
            self._write(self.status, 0, LINE)
            self._write(self.hints, 0, 0, "gray")
            self._write(f"{(time.perf_counter() - began) * 1000:.1f} ms", self.area[2] - 90, 0)
            if closing and self.screenshot:
                save(tb.to_image(self.target, format="rgb8"), self.screenshot)
            if not self.headless:
                glfw.swap_buffers(self.handle)
                glfw.set_window_title(self.handle, f"{self.title} | {self.status}")
            if closing:
                break
            elapsed = time.perf_counter() - began

    def _take_events(self):
        """Update `keys` and `area`, and return whether the user wants to quit."""
        if self.headless:
            return False
        self.keys.clear()
        glfw.poll_events()
        while 0 in (size := glfw.get_framebuffer_size(self.handle)):  # The window is minimised.
            glfw.wait_events_timeout(0.25)
        self.area = 0, BAR, size[0], max(size[1] - BAR, 1)
        return "q" in self.keys or glfw.window_should_close(self.handle)

    def panel(self, column, columns, row=0, rows=1, gap=0):
        """Return the viewport of one cell of a grid over `area`, counted from the top left."""
        width = max((self.area[2] + gap) // columns - gap, 1)
        height = max((self.area[3] + gap) // rows - gap, 1)
        top = BAR + self.area[3] - row * (height + gap)
        return column * (width + gap), top - height, width, height

    def label(self, text, viewport):
        """Write in the top left corner of a viewport."""
        self._write(text, viewport[0] + 8, viewport[1] + viewport[3] - LINE - 8, opacity=0.85)

    def _write(self, text, x, y, colour="white", opacity=None):
        image = caption(text, colour)
        tb.to_screen(image, viewport=(x, y, *image.size), opacity=opacity)


@functools.lru_cache(64)
def caption(text, colour):
    image = Image.new("RGB", (1600, LINE), DARK)
    pen = ImageDraw.Draw(image)
    pen.text((10, 4), text, colour, font_size=14)
    return image.crop((0, 0, min(round(pen.textlength(text, font_size=14)) + 20, 1600), LINE))
