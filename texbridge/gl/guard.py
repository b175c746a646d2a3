"""The block around every call: it checks the context on entry, and undoes our changes on exit."""

from collections.abc import Callable
from typing import Self

from texbridge.gl.api import Api
from texbridge.gl.state import State


class Guard(State):
    """Guards nest, and the outermost one restores. `on_enter` is told whether it is that one."""

    def __init__(self, gl: Api, on_enter: Callable[[bool], None] = lambda _: None) -> None:
        super().__init__(gl)
        self.depth = 0
        self.calls = 0  # counts outermost entries, so the pool can tell this call from the last
        self._on_enter = on_enter

    def __enter__(self) -> Self:
        self.calls += self.depth == 0
        self._on_enter(self.depth == 0)
        self.depth += 1
        return self

    def __exit__(self, *_: object) -> None:
        self.depth -= 1
        if self.depth == 0:
            self.restore()
