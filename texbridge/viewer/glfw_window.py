"""A glfw window with an OpenGL 4.3 context, and its input."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import glfw

from texbridge.errors import DriverError
from texbridge.gl import native

_NAMED_KEYS = {
    glfw.KEY_LEFT: "left",
    glfw.KEY_RIGHT: "right",
    glfw.KEY_UP: "up",
    glfw.KEY_DOWN: "down",
    glfw.KEY_ESCAPE: "escape",
}
_SMALLEST_SIZE = 240, 160
_IDLE_SECONDS = 0.25  # Python sees Ctrl+C only between waits.


@dataclass
class Input:
    """What happened since the last frame. Positions are pixels from the top left."""

    keys: list[str] = field(default_factory=list)
    scroll: float = 0.0
    drag: tuple[float, float] = (0.0, 0.0)
    cursor: tuple[float, float] | None = None


class GlfwWindow:
    """Collects a window's events."""

    def __init__(self, handle: Any) -> None:
        self._handle = handle
        self._input = Input()
        self._stale = True
        self._title = ""
        glfw.set_window_size_limits(handle, *_SMALLEST_SIZE, glfw.DONT_CARE, glfw.DONT_CARE)
        glfw.set_char_callback(handle, lambda _, code: self._press(chr(code).lower()))
        glfw.set_key_callback(handle, self._on_key)
        glfw.set_scroll_callback(handle, self._on_scroll)
        glfw.set_cursor_pos_callback(handle, self._on_move)
        glfw.set_window_close_callback(handle, lambda _: self._press("escape"))
        glfw.set_window_refresh_callback(handle, self._invalidate)
        glfw.set_framebuffer_size_callback(handle, self._invalidate)

    @property
    def size(self) -> tuple[int, int]:
        width, height = glfw.get_framebuffer_size(self._handle)
        return width, height

    def poll(self, wait: bool) -> Input:
        """Return the new input; with `wait`, only once there is a reason to draw."""
        glfw.poll_events()
        while (wait and not self._stale) or 0 in self.size:
            glfw.wait_events_timeout(_IDLE_SECONDS)
        gathered, self._input = self._input, Input(cursor=self._input.cursor)
        self._stale = False
        return gathered

    def present(self, title: str) -> None:
        glfw.swap_buffers(self._handle)
        if title != self._title:
            self._title = title
            glfw.set_window_title(self._handle, title.encode(errors="replace").decode())

    def _invalidate(self, *_: object) -> None:
        self._stale = True

    def _press(self, key: str) -> None:
        self._input.keys.append(key)
        self._invalidate()

    def _on_key(self, _: object, key: int, scancode: int, action: int, modifiers: int) -> None:
        if key in _NAMED_KEYS and action != glfw.RELEASE:
            self._press(_NAMED_KEYS[key])

    def _on_scroll(self, _: object, across: float, up: float) -> None:
        self._input.scroll += up
        self._invalidate()

    def _on_move(self, handle: Any, x: float, y: float) -> None:
        # On a dense display, glfw's positions are coarser than the pixels.
        density = self.size[0] / max(glfw.get_window_size(handle)[0], 1)
        x, y = x * density, y * density
        before, (across, down) = self._input.cursor, self._input.drag
        if before and glfw.get_mouse_button(handle, glfw.MOUSE_BUTTON_LEFT):
            self._input.drag = across + x - before[0], down + y - before[1]
        self._input.cursor = x, y
        self._invalidate()


@contextmanager
def open_window(size: tuple[int, int]) -> Iterator[GlfwWindow]:
    """Open the process's only glfw window, with its context current for the block."""
    with native.suspended():
        try:
            handle = _create(size)
            glfw.make_context_current(handle)
            glfw.swap_interval(1)
            yield GlfwWindow(handle)
        finally:
            glfw.terminate()


def _create(size: tuple[int, int]) -> Any:
    with warnings.catch_warnings(record=True) as complaints:  # glfw's errors come as warnings
        warnings.simplefilter("always")
        handle = None
        if glfw.init():
            glfw.window_hint(glfw.CONTEXT_VERSION_MAJOR, 4)
            glfw.window_hint(glfw.CONTEXT_VERSION_MINOR, 3)
            glfw.window_hint(glfw.OPENGL_PROFILE, glfw.OPENGL_CORE_PROFILE)
            handle = glfw.create_window(*size, "texbridge", None, None)
    if not handle:
        reason = complaints[0].message if complaints else "glfw gave no reason"
        raise DriverError(
            f"Cannot open a window: {reason}. It needs a display with OpenGL 4.3. Without one, "
            "save a picture with `texbridge to-image` or tb.to_image(), or pass --headless."
        )
    return handle
