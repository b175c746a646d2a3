"""The viewer's frame loop: a window or none, a status bar, a screenshot."""

import itertools
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from texbridge.convert.to_picture.outputs import to_array, to_screen
from texbridge.gl.context import context
from texbridge.io.outputs import save_picture
from texbridge.viewer import lettering
from texbridge.viewer.glfw_window import GlfwWindow, Input, open_window

Viewport = tuple[int, int, int, int]

BAR_HEIGHT = 2 * lettering.LINE_HEIGHT
_CLEAR_COLOUR: Any = (*(level / 255 for level in lettering.BACKGROUND), 1.0)


class Window:
    """Something to draw into with `to_screen`. Q or Escape ends the loop.

    `size` is that of `area`, above the bar that shows `status` and `hints`. With `frames` the loop
    ends by itself; `headless` opens no window and implies one frame. The last frame is saved as
    `screenshot`.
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
        self.title, self.hints, self.status = title, hints, ""
        self.size = size[0], size[1] + BAR_HEIGHT
        self.input = Input()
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
                # moderngl would go on binding the released framebuffer after each clear or read.
                stack.callback((self.ctx.fbo or self.ctx.detect_framebuffer(0)).use)
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    @property
    def area(self) -> Viewport:
        """The part of the window above the bar."""
        return 0, BAR_HEIGHT, self.size[0], max(self.size[1] - BAR_HEIGHT, 1)

    def frames(self) -> Iterator[None]:
        """Yield whenever there is a reason to draw, and then show what was drawn."""
        for number in itertools.count(1):
            if self._native:
                self.input = self._native.poll(wait=not self._limit)
                self.size = self._native.size
            self._target.use()
            self._target.clear(color=_CLEAR_COLOUR)
            yield
            self._draw_line(self.status, lettering.LINE_HEIGHT, lettering.BRIGHT)
            self._draw_line(self.hints, 0, lettering.DIM)
            last = number == self._limit or not {"q", "escape"}.isdisjoint(self.input.keys)
            if last and self._screenshot:
                save_picture(to_array(self._target, "rgb8"), self._screenshot, self._overwrite)
            if self._native:
                self._native.present(f"{self.title} | {self.status}")
            if last:
                return

    def _draw_line(self, text: str, bottom: int, colour: tuple[int, int, int]) -> None:
        strip = lettering.text_line(text, self.size[0], colour)
        to_screen(strip, viewport=(0, bottom, *strip.size))
