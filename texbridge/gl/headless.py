"""A context with no window, on the best GPU that the machine has."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import glcontext

from texbridge.errors import BadValueError, DriverError
from texbridge.gl import glvnd, native
from texbridge.gl.wrappers import NativeContext, creation_lock

INSTALL_HINT = (
    "texbridge needs OpenGL 4.3. On Debian or Ubuntu, run "
    "`apt-get install libegl1 libgl1 libgl1-mesa-dri`; elsewhere, install the GPU's driver or "
    "Mesa. macOS stops at OpenGL 4.1, which has no compute shaders."
)
CAN_CHOOSE_GPU = sys.platform != "win32"
WINDOWS_GPU_HINT = (
    "Windows chooses the GPU for OpenGL: pick one for python.exe in Settings > System > Display > "
    "Graphics, or in the driver's control panel."
)


def ranked_devices() -> list[int]:
    """Return the EGL device indices: CUDA's GPUs in CUDA's order, other GPUs, then software."""
    devices = native.egl_devices()

    def rank(index: int) -> tuple[bool, bool, int]:
        software, ordinal = devices[index]
        return software, ordinal is None, ordinal or 0

    return sorted(range(len(devices)), key=rank)


def chosen_device(device: object) -> int | None:
    """Return the GPU asked for by argument or by TEXBRIDGE_DEVICE, if any."""
    choice = os.environ.get("TEXBRIDGE_DEVICE", "") if device is None else str(device)
    if choice and not choice.isdecimal():
        raise BadValueError(
            f"context: the device (or TEXBRIDGE_DEVICE) is {choice!r}; expected 0, 1, 2 and so on."
        )
    if choice and int(choice) and not CAN_CHOOSE_GPU:
        raise BadValueError(f"context: device {choice} cannot apply. {WINDOWS_GPU_HINT}")
    return int(choice) if choice else None


@contextmanager
def _mesa_settings() -> Iterator[None]:
    """Add to what Mesa reads as it makes a context. The user's own settings still count."""
    # With its thread that submits to Vulkan, zink now and then gives a dispatch stale data.
    ours = {"ZINK_DEBUG": ",".join(filter(None, [os.environ.get("ZINK_DEBUG"), "flushsync"]))}
    if os.cpu_count() == 2:
        # With llvmpipe's default of two threads, Linux often wakes both on one core.
        ours["LP_NUM_THREADS"] = os.environ.get("LP_NUM_THREADS", "4")
    users = {name: os.environ[name] for name in ours if name in os.environ}
    os.environ.update(ours)
    try:
        yield
    finally:
        for name in ours.keys() - users.keys():
            del os.environ[name]
        os.environ.update(users)


def _create_with_egl(**settings: Any) -> Any:
    # glcontext's usual entry would let GLCONTEXT_DEVICE_INDEX and its like override the settings.
    from glcontext import egl  # Only Linux has it.

    return egl.create_context(libgl=native.GL_LIBRARY, libegl=native.EGL_LIBRARY, **settings)


def _candidates() -> list[tuple[Any, dict[str, Any]]]:
    """Return glcontext's function and its settings for each device, the best first."""
    if sys.platform == "win32":
        return [(glcontext.default_backend(), {})]
    return [(_create_with_egl, {"device_index": index}) for index in ranked_devices()]


def _create(choice: int | None) -> tuple[int, Any]:
    """Make a context current on the chosen device, or on the first that works. Return both."""
    candidates = list(enumerate(_candidates()))
    if choice is not None and candidates:
        if choice >= len(candidates):
            raise BadValueError(
                f"context: device {choice} was asked for, but this machine has devices "
                f"0 to {len(candidates) - 1}."
            )
        candidates = [candidates[choice]]
    failure = "no driver was found"
    for index, (create, settings) in candidates:
        try:
            with creation_lock, _mesa_settings():
                return index, create(mode="standalone", glversion=430, **settings)
        except Exception as error:  # glcontext raises nothing narrower.
            failure = str(error)
    raise DriverError(f"Cannot create an OpenGL context: {failure}. {INSTALL_HINT}")


def _may_block_windows() -> bool:
    """Say whether a GLX window could open, which a current EGL context would prevent."""
    return sys.platform != "win32" and bool(os.environ.get("DISPLAY"))


class Headless(NativeContext):
    """A new, current context of our own, for this thread. It gives way to any other.

    While a window's context is current, `enter` and `leave` switch to this one and back.
    """

    def __init__(self, choice: int | None) -> None:
        self.gpu_index, self._backend = _create(choice)
        super().__init__()
        self.released = False
        self.before_release: Callable[[], None] = lambda: None
        # Whether the user holds moderngl objects, which need the context between our calls.
        self.in_users_hands = False
        self._pid = os.getpid()
        self._outer: list[native.Binding | None] = []
        self._binding = native.current_binding()
        self._hider = glvnd.Hider() if glvnd.can_hide() else None
        self._wrap(windowed=False)

    def is_current(self) -> bool:
        if handle := self.get_handle():
            return handle == self.handle
        return self._hider is not None and self._hider.is_hiding()

    def is_reachable(self) -> bool:
        """Say whether the calling thread can make this context current."""
        return threading.get_ident() == self.thread and not self.released

    def can_stay_current(self) -> bool:
        """Say whether the context stays current between our calls, if no other takes its place."""
        return bool(self._hider) or self.in_users_hands or not _may_block_windows()

    def enter(self) -> None:
        """Make this context current, in place of any other."""
        assert self._binding
        if self._hider:
            # Mesa's EGL may believe that a hidden context is still current, and then do nothing.
            # Binding twice has it released in between.
            self._binding.bind()
        self._binding.bind()

    def leave(self, outer: native.Binding | None) -> None:
        """Bring back the context that was current. Without one, stay out of a window's way."""
        if outer and outer.handle != self.handle:
            outer.bind()
        elif not self.can_stay_current():
            native.unbind()
        elif self._hider and _may_block_windows() and self.get_handle() == self.handle:
            self._hider.hide()

    # moderngl calls these on its backend, for `with ctx:` and `ctx.release()`.

    def __enter__(self) -> None:
        self._outer.append(native.current_binding())
        self.enter()

    def __exit__(self, *_: object) -> None:
        self.leave(self._outer.pop() if self._outer else None)

    def release(self) -> None:
        """Destroy the context. A forked child must not call the parent's driver."""
        if self.released or self._pid != os.getpid():
            return
        outer = native.current_binding()
        try:
            if self.is_reachable():
                self.enter()
            self.before_release()
        finally:
            self.released = True
            native.unbind()  # A context is freed only once it is not current.
            self._backend.release()
            if outer and outer.handle != self.handle:
                outer.bind()
