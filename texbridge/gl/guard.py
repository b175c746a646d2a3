"""The block around every call: it checks the context on entry, and undoes our changes on exit."""

import threading
import weakref
from collections.abc import Callable
from functools import partial
from typing import Any, Self

from texbridge.gl.api import Api
from texbridge.gl.state import State


def _nothing(*_: object) -> None: ...


class Guard(State):
    """Use it in a `with` statement. Blocks nest, and the outermost one restores the state.

    Threads take turns, because contexts that share objects also share our shaders and buffers.
    """

    def __init__(
        self,
        gl: Api,
        on_outermost: Callable[[], None] = _nothing,
        on_nested: Callable[[], None] = _nothing,
    ) -> None:
        super().__init__(gl)
        self.is_open = False  # on any thread
        self.calls = 0  # how many outermost blocks have started
        # An interrupt can make any of the following run twice, which must do no harm.
        self.brief_changes: list[Callable[[], None]] = []  # what undoes each
        self.after_restore: Callable[[], None] | None = None
        self._on_outermost, self._on_nested = on_outermost, on_nested
        self._per_thread = threading.local()
        self.reset_lock()

    def reset_lock(self) -> None:
        """Start with a free lock. After a fork, the thread that held the old one is gone."""
        lock: Any = threading.RLock()
        self._lock = lock
        # Holding the lock is the one record of an open block, so no interrupt can split it in two.
        self.is_open_here: Callable[[], bool] = lock._is_owned

    def __enter__(self) -> Self:
        if self.is_open_here():
            self._on_nested()
        else:
            self._lock.acquire()
            self.is_open = True
            self.calls += 1
            self._on_outermost()
        return self

    @property
    def __exit__(self) -> Callable[..., None]:
        """Return what ends the block that is about to start.

        A KeyboardInterrupt can make `with` skip its exit function, or cut it short. But `with`
        drops that function however the block ends. So each outermost block gets one of its own,
        and a weak reference finishes the job if it is dropped before it has run to the end.
        """
        if self.is_open_here():
            return _nothing
        finish = self._leave
        leave = partial(finish)
        self._per_thread.watch = weakref.ref(leave, finish)
        return leave

    def undo_brief_changes(self) -> None:
        """Undo the changes that must not last until the end of the block, the last first."""
        while self.brief_changes:
            self.brief_changes[-1]()
            self.brief_changes.pop()

    def _leave(self, *_: object) -> None:
        if self.is_open_here():
            if self.brief_changes:
                self.undo_brief_changes()
            self.restore()
            if self.after_restore:
                self.after_restore()
                self.after_restore = None
            self.is_open = False
            self._lock.release()
        self._per_thread.watch = None
