"""The frame loop of the viewer and the demos: a window or none, a status bar, a screenshot."""

import itertools
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from texbridge.convert.to_picture import to_array, to_screen
from texbridge.gl.context import context
from texbridge.io.outputs import check_picture_target, save_picture
from texbridge.viewer import lettering
from texbridge.viewer.glfw_window import GlfwWindow, Input, open_window

Viewport = tuple[int, int, int, int]

BAR_HEIGHT = 2 * lettering.LINE_HEIGHT
_FIXED_STEP = 1 / 30
_TIME_WIDTH = 90
_CLEAR_COLOUR: Any = (*(level / 255 for level in lettering.BACKGROUND), 1.0)


class Window:
    """Something to draw into with `tb.to_screen`. Q or Escape ends the loop.

        with Window("hello", (640, 360), frames=3) as window:
            for seconds in window.frames():
                tb.to_screen(picture, viewport=window.area)

    `size` is that of `area`, above the bar, which shows `status`, `hints` and the frame time.
    With `frames` the loop ends by itself and time moves in fixed steps; `headless` opens no window
    and implies one frame. The last frame is saved as `screenshot`.
    """

    def __init__(
        self,
        title: str,
        size: tuple[int, int],
        *,
        hints: str = "",
        headless: bool = False,
        frames: int | None = None,
        screenshot: Path | None = None,
        overwrite: bool = False,
    ) -> None:
        if screenshot:
            check_picture_target(screenshot, overwrite)
        self.title, self.hints, self.status = title, hints, ""
        self.size = size[0], size[1] + BAR_HEIGHT
        self.input = Input()
        self.paused = False
        self._headless, self._limit = headless, frames or (1 if headless else None)
        self._screenshot, self._overwrite = screenshot, overwrite
        self._native: GlfwWindow | None = None

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            if not self._headless:
                self._native = stack.enter_context(open_window(self.size))
            self.ctx = context()
            if self._native:
                self._target = self.ctx.screen
            else:
                pixels = self.ctx.texture(self.size, 4)
                self._target = self.ctx.framebuffer(pixels)
                stack.callback(pixels.release)
                stack.callback(self._target.release)
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    @property
    def area(self) -> Viewport:
        """The part of the window above the bar."""
        return 0, BAR_HEIGHT, self.size[0], max(self.size[1] - BAR_HEIGHT, 1)

    def panel(
        self, column: int, columns: int, row: int = 0, rows: int = 1, gap: int = 0
    ) -> Viewport:
        """Return one cell of a grid over `area`, counted from the top left."""
        _, bottom, width, height = self.area
        across, down = (width + gap) // columns, (height + gap) // rows
        top = bottom + height - row * down
        return column * across, top - down + gap, max(across - gap, 1), max(down - gap, 1)

    def label(self, text: str, viewport: Viewport) -> None:
        """Write in the top left corner of a viewport."""
        x, y, _, height = viewport
        strip = lettering.text_line(text)
        corner = x + 8, y + height - strip.height - 8
        to_screen(strip, viewport=(*corner, *strip.size), opacity=0.85)

    def frames(self, *, wait: bool = False) -> Iterator[float]:
        """Yield the time in seconds for each frame. With `wait`, draw only after an event."""
        seconds, started = 0.0, time.perf_counter()
        for number in itertools.count(1):
            if self._native:
                self.input = self._native.poll(wait and not self._limit)
                self.size = self._native.size
            before, started = started, time.perf_counter()
            if not self.paused:
                seconds += _FIXED_STEP if self._limit else started - before
            self._target.use()
            self._target.clear(color=_CLEAR_COLOUR)
            yield seconds
            self.ctx.finish()  # so that the time shown includes the GPU's
            self._draw_bar(time.perf_counter() - started)
            last = number == self._limit or not {"q", "escape"}.isdisjoint(self.input.keys)
            if last and self._screenshot:
                save_picture(to_array(self._target, "rgb8"), self._screenshot, self._overwrite)
            if self._native:
                self._native.present(f"{self.title} | {self.status}")
            if last:
                return

    def _draw_bar(self, frame_seconds: float) -> None:
        width, line = self.size[0], lettering.LINE_HEIGHT
        frame_time = f"{frame_seconds * 1000:.1f} ms"
        for strip, corner in (
            (lettering.text_line(self.status, width), (0, line)),
            (lettering.text_line(self.hints, width, lettering.DIM), (0, 0)),
            (lettering.text_line(frame_time, _TIME_WIDTH), (width - _TIME_WIDTH, 0)),
        ):
            to_screen(strip, viewport=(*corner, *strip.size))
