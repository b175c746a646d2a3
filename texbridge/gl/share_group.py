"""The contexts that have their GL objects in common, and which of them a call runs in."""

import threading
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

import moderngl

from texbridge.errors import StateError
from texbridge.gl import api, native
from texbridge.gl import constants as GL
from texbridge.gl.guard import Guard
from texbridge.gl.headless import Headless
from texbridge.gl.hosted import Hosted, Marker
from texbridge.gl.wrappers import RELEASED, NativeContext, default_wrapper, is_released

_GONE = (
    "This object's GL context was released: its window was closed or its thread ended. "
    "Read tensors with numpy() before then, and create other objects again."
)


class ShareGroup:
    """Contexts that share their buffers, textures and shaders. Most groups have just one.

    `with group.guard:` checks that one of them is current, and protects that one's state. A
    headless context shares with no other, and the guard makes it current for the block.
    """

    def __init__(self, context: NativeContext) -> None:
        """Start a group from the current context."""
        self.gl = gl = api.Api(native.load_function)
        self.context = context  # the one in which the latest call ran
        self.contexts = {context.handle: context}
        self.headless = context if isinstance(context, Headless) else None
        self.is_shared = False  # whether we have met more than one of its contexts
        self.guard = Guard(gl, self._begin_call, self._check_nested)
        self.closed_because: str | None = None
        self._garbage: deque[Callable[[], None]] = deque()
        self._last_call_done: int | None = None  # a GL fence

        # The whole group sees a sampler, and no other context does.
        sampler = gl.ask(gl.GenSamplers, 1)
        gl.SamplerParameteri(sampler, GL.TEXTURE_MIN_FILTER, GL.NEAREST)
        self._marker = Marker(gl, GL.SAMPLER, sampler, "glIsSampler")
        self._marker_lock = threading.Lock()
        self._driver_function = native.load_function("glIsSampler")
        context.device = self

    @property
    def ctx(self) -> moderngl.Context:
        """The moderngl wrapper of the context in which the call runs."""
        return self.context.ctx

    def find_current(self) -> NativeContext | None:
        """Return the group's context that is current on this thread, even one that is new to us."""
        if self.closed_because:
            return None
        if self.headless:
            return self.headless if self.headless.is_current() else None
        handle = native.current_handle()
        known = self.contexts.get(handle)
        if isinstance(known, Hosted) and known.is_current():
            if is_released(known.ctx):
                known.choose_wrapper(default_wrapper())
            return known
        if handle and self._shares_with_current():
            joined = Hosted(default_wrapper())
            joined.device, self.is_shared = self, True
            self.contexts[handle] = joined
            return joined
        if known:  # An unrelated context has the address of ours, so ours is dead.
            self.contexts.pop(handle, None)
        if all(map(_is_destroyed, list(self.contexts.values()))):
            self.close()
        return None

    def _shares_with_current(self) -> bool:
        # On Windows each driver has its own functions, which another's context must not call.
        if native.load_function("glIsSampler") != self._driver_function:
            return False
        with self._marker_lock:
            return self._marker.is_here()

    def is_current(self) -> bool:
        """Say whether the calling thread can enter the guard."""
        if self.headless:
            return not self.closed_because and self.headless.is_reachable()
        return self.find_current() is not None

    def is_displaced(self) -> bool:
        """Say whether this is the thread's headless context, and another has taken its place."""
        own = self.headless
        if own is None or own.is_current():
            return False
        return bool(native.current_handle()) and self.is_current()

    def require_current(self) -> None:
        """Raise a StateError that names the cause unless the calling thread can enter the guard."""
        if not self.is_current():
            raise self._out_of_reach()

    def require_same(self, current: "ShareGroup") -> None:
        """Refuse an object of this group in a call that runs on another."""
        if self is current:
            return
        self.is_current()  # This notices a group that is gone, for the message.
        on_this_thread = self.context.thread == threading.get_ident()
        if current.headless and on_this_thread and not self.closed_because:
            raise StateError(
                "This object belongs to another GL context than the headless one in which this "
                "call runs. Make the call's headless textures again from tb.context(), or pass "
                "them through tb.to_tensor() first. If this object's window was closed, make it "
                "again."
            )
        raise self._out_of_reach()

    def _out_of_reach(self) -> StateError:
        if self.closed_because:
            return StateError(self.closed_because)
        if threading.get_ident() != self.context.thread:
            return StateError(
                "This object belongs to a GL context on another thread. Use it on that thread, or "
                "call numpy() there and pass the array."
            )
        return StateError(
            "This object belongs to another GL context than the current one. Make its context "
            "current first. If its window was closed, create the object again from tb.context()."
        )

    def keep_current(self) -> None:
        """Call before giving the user a moderngl object, which needs its context between calls."""
        if self.headless and not self.headless.in_users_hands:
            with self.guard:
                self.headless.in_users_hands = True

    def close(self, reason: str | None = None) -> None:
        """Forget a group that is gone. Its GL objects went with it."""
        self.closed_because = self.closed_because or reason or _GONE
        self._garbage.clear()

    def _begin_call(self) -> None:
        """Run as the outermost guard is entered. Its usual path is the cost of every call."""
        context = self.context
        if self.closed_because or not context.is_current() or type(context.ctx.mglo) is RELEASED:
            self._switch()
        if self.is_shared:
            self.guard.after_restore = self._mark_end_of_call
        if self._garbage:
            self._run_deferred()

    def _check_nested(self) -> None:
        context = self.context
        if context.get_handle() != context.handle and not context.is_current():
            raise self._out_of_reach()

    def _switch(self) -> None:
        """Move to the context in which this call can run, or raise."""
        if self.headless and self.is_current():
            self.guard.after_restore = partial(self.headless.leave, native.current_binding())
            self.headless.enter()
            return
        context = self.find_current()
        if context is None:
            raise self._out_of_reach()
        if self._last_call_done:
            self.gl.WaitSync(self._last_call_done, 0, GL.TIMEOUT_IGNORED)
        context.claim(context.ctx)
        self.context = context

    def _mark_end_of_call(self) -> None:
        """Leave a fence for the next context to wait on, since GL orders nothing between them."""
        old, gl = self._last_call_done, self.gl
        self._last_call_done = gl.FenceSync(GL.SYNC_GPU_COMMANDS_COMPLETE, 0)
        gl.Flush()
        gl.DeleteSync(old)

    def _run_deferred(self) -> None:
        while self._garbage:
            self._garbage.popleft()()

    def defer(self, cleanup: Callable[..., None], *arguments: Any) -> None:
        """Run `cleanup` at the start of the next call in this group. Safe on any thread."""
        if not self.closed_because:
            self._garbage.append(partial(cleanup, *arguments))

    def collect(self) -> None:
        """Run the deferred clean-ups now, if this thread can and no call is under way."""
        if self._garbage and not self.guard.is_open and self.is_current():
            with self.guard:
                pass

    def make_room(self) -> None:
        """Delete all that was dropped, now. Call inside the guard, before any of it is bound."""
        self._run_deferred()


def _is_destroyed(context: NativeContext) -> bool:
    """Say whether moderngl destroyed the context. It does that only to its own, windowless ones."""
    return is_released(context.ctx) and context.ctx.screen is None
