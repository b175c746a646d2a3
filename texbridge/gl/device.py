"""What texbridge keeps for one GL context, and the checks that it is the current one."""

import ctypes
import os
import threading
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any, TypeVar

import moderngl

from texbridge.errors import DriverError, LimitError, StateError
from texbridge.gl import api, native, tuning
from texbridge.gl import constants as GL
from texbridge.gl.guard import Guard

T = TypeVar("T")

# As a moderngl object's `ctx`, this keeps the host's gc_mode from deleting the object.
UNMANAGED: Any = SimpleNamespace(gc_mode=None)

FORKED = (
    "This process was forked from one that had already used OpenGL, and the driver does not "
    "survive a fork. Start workers with the 'spawn' or 'forkserver' method, for example "
    "multiprocessing.get_context('spawn') or DataLoader(multiprocessing_context='spawn')."
)
SCRATCH = "scratch"  # the key of the working memory


def is_released(gl_object: Any) -> bool:
    """Say whether a moderngl object has had `release()` called on it."""
    return type(gl_object.mglo).__name__ == "InvalidObject"


@dataclass
class Limits:
    """The driver's limits, in bytes unless the name says otherwise."""

    storage_block: int
    storage_bindings: int
    offset_alignment: int
    buffer_texels: int
    texture_side: int

    @classmethod
    def of(cls, gl: api.Api) -> "Limits":
        return cls(
            storage_block=gl.ask64(gl.GetInteger64v, GL.MAX_SHADER_STORAGE_BLOCK_SIZE),
            storage_bindings=gl.integer(GL.MAX_SHADER_STORAGE_BUFFER_BINDINGS),
            # One value that suits storage ranges, buffer textures and 16-byte vectors.
            offset_alignment=max(
                gl.integer(GL.SHADER_STORAGE_BUFFER_OFFSET_ALIGNMENT),
                gl.integer(GL.TEXTURE_BUFFER_OFFSET_ALIGNMENT),
                16,
            ),
            buffer_texels=gl.integer(GL.MAX_TEXTURE_BUFFER_SIZE),
            texture_side=gl.integer(GL.MAX_TEXTURE_SIZE),
        )


class Device:
    """One native context. `with device.guard:` checks that it is current and protects its state."""

    def __init__(self, gl: api.Api, ctx: moderngl.Context) -> None:
        self.gl = gl
        self.ctx = ctx
        self.handle = native.current_handle()
        self.thread = threading.get_ident()
        self.limits = Limits.of(gl)
        self.renderer: str = ctx.info["GL_RENDERER"]
        self.tuning = tuning.for_renderer(self.renderer)
        self.guard = Guard(gl, self._on_enter)
        if "GL_MESA_pack_invert" in ctx.extensions:
            self.guard.more_pack_state = (GL.PACK_INVERT_MESA,)
        self.closed_because: str | None = None
        self._cache: dict[Hashable, Any] = {}
        self._garbage: deque[Callable[[], None]] = deque()

        # A new context can get a dead one's address. Framebuffers are never shared between
        # contexts, so a labelled one tells the two apart.
        self._token = os.urandom(8).hex().encode()
        self._label = ctypes.create_string_buffer(32)
        self._marker = gl.ask(gl.GenFramebuffers, 1)
        with Guard(gl) as state:
            state.bind_framebuffer(GL.READ_FRAMEBUFFER, self._marker)
        gl.ObjectLabel(GL.FRAMEBUFFER, self._marker, -1, self._token)

    def is_current(self) -> bool:
        """Say whether this context is alive and current on the calling thread."""
        if self.closed_because or native.current_handle() != self.handle:
            return False
        if self.gl.IsFramebuffer(self._marker) and not is_released(self.ctx):
            self._label.value = b""
            self.gl.GetObjectLabel(GL.FRAMEBUFFER, self._marker, 32, None, self._label)
            if self._label.value == self._token:
                return True
        self.close()
        return False

    def require_current(self) -> None:
        """Raise a StateError that names the cause unless this context is current."""
        if self.is_current():
            return
        if is_released(self.ctx):
            self.close()
        if self.closed_because:
            raise StateError(self.closed_because)
        if threading.get_ident() != self.thread:
            raise StateError(
                "This object belongs to a GL context on another thread. Use it on that thread, or "
                "call numpy() there and pass the array."
            )
        raise StateError(
            "This object belongs to another GL context than the current one. Make its context "
            "current first. If its window was closed, create the object again from tb.context()."
        )

    def require_same(self, current: "Device") -> None:
        """Like `require_current`, but free where the caller knows which context is current."""
        if self is not current:
            self.require_current()

    def close(self, reason: str | None = None) -> None:
        """Forget a context that is gone. Its GL objects went with it."""
        self.closed_because = (
            reason
            or self.closed_because
            or (
                "This object's GL context was released: its window was closed or its thread ended. "
                "Read tensors with numpy() before then, and create other objects again."
            )
        )
        self._cache.clear()
        self._garbage.clear()

    def _on_enter(self, outermost: bool) -> None:
        if outermost or native.current_handle() != self.handle:
            self.require_current()
            self._run_deferred()

    def _run_deferred(self) -> None:
        while self._garbage:
            self._garbage.popleft()()

    def defer(self, cleanup: Callable[..., None], *arguments: Any) -> None:
        """Run `cleanup` at the start of the next call under this context. Safe on any thread."""
        if not self.closed_because:
            self._garbage.append(partial(cleanup, *arguments))

    def collect(self) -> None:
        """Run the deferred clean-ups now, if this context is current and no call is under way."""
        if self._garbage and self.guard.depth == 0 and self.is_current():
            self._run_deferred()

    def make_room(self) -> None:
        """Free the working memory and all that was dropped. Call before a call binds any of it."""
        self._cache.pop(SCRATCH, None)
        self._run_deferred()

    def cached(self, key: Hashable, make: Callable[["Device"], T]) -> T:
        """Return this context's one object for `key`, made on first need."""
        found: T | None = self._cache.get(key)
        if found is None:
            found = self._cache[key] = make(self)
        return found

    def barrier(self, bits: int = GL.ALL_BARRIER_BITS) -> None:
        """Make earlier shader writes, ours or the host's, visible to the uses that `bits` name."""
        self.gl.MemoryBarrier(bits)

    @contextmanager
    def allocating(self, what: str) -> Iterator[None]:
        """Raise if the GL calls in the block fail, which GL reports only through its error flag."""
        self.gl.take_error()
        yield
        error = self.gl.take_error()
        if error == GL.OUT_OF_MEMORY:
            raise LimitError(
                f"{self.renderer} has no memory left for {what}. Release what is no longer needed; "
                "tb.memory_stats() lists the live tensors."
            )
        if error:
            raise DriverError(f"{self.renderer} refused {what} with GL error {error:#06x}.")
