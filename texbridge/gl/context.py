"""Finding the current context, or making one, and telling whose a moderngl object is."""

import ctypes
import os
import sys
import threading
import weakref
from typing import Any

import moderngl

from texbridge.errors import BadValueError, DriverError, StateError
from texbridge.gl import constants as GL
from texbridge.gl import native
from texbridge.gl.api import Api
from texbridge.gl.device import FORKED, Device, is_released
from texbridge.gl.guard import Guard
from texbridge.gl.headless import Headless, chosen_device

_devices: dict[int, Device] = {}
_owners: "weakref.WeakKeyDictionary[moderngl.Context, Device]" = weakref.WeakKeyDictionary()
_local = threading.local()
# moderngl keeps its default context in one global, which creating a context overwrites.
_creation_lock = threading.RLock()
_store: Any = moderngl._store  # type: ignore[attr-defined]
_used_gl = False
_forked = False


def context(device: int | None = None) -> moderngl.Context:
    """Return the moderngl context that is current on this thread.

        ctx = tb.context()

    Where none is current, this creates a headless one, which lasts until the thread ends or until
    its `release()`. `device` (or the TEXBRIDGE_DEVICE variable) picks the GPU for it: NVIDIA cards
    count as in CUDA, then come other GPUs, then software renderers.
    """
    found = current_device(device)
    if device is not None and getattr(_backend(found.ctx), "device", None) != chosen_device(device):
        raise BadValueError(
            f"context: device={device} cannot apply, because a context on {found.renderer} is "
            "already current. Choose the device before any other GL use on this thread."
        )
    return found.ctx


def current_device(choice: int | None = None) -> Device:
    """Return the current context's Device; with no context current, this thread's headless one."""
    if _forked:
        raise StateError(FORKED)
    if native.current_handle():
        return _known_device() or _join(_store.default_context)
    own: _ThreadContext | None = getattr(_local, "context", None)
    if own is None or own.backend.released:
        own = _local.context = _ThreadContext(chosen_device(choice))
    else:
        own.backend.__enter__()
    return own.device


def device_of(gl_object: Any) -> Device:
    """Return the Device of a moderngl object. Entering its guard checks that it is current."""
    if _forked:
        raise StateError(FORKED)
    kind = type(gl_object).__name__
    ctx = gl_object.ctx
    if is_released(gl_object) or is_released(ctx):
        released = kind if is_released(gl_object) else f"{kind}'s context"
        raise StateError(f"This {released} was released. Create a new one.")
    device = _owners.get(ctx)
    if device is None:
        if not _may_be_current(ctx):
            raise StateError(
                f"This {kind} belongs to another GL context than the one that is current on this "
                "thread. Make its context current first, on the thread that uses it."
            )
        device = _owners[ctx] = _known_device() or _join(ctx)
        if isinstance(_backend(device.ctx), _Guest):
            device.ctx = ctx
    return device


def _known_device() -> Device | None:
    device = _devices.get(native.current_handle())
    return device if device is not None and device.is_current() else None


def _backend(ctx: Any) -> Any:
    return ctx.mglo._context


def _may_be_current(ctx: moderngl.Context) -> bool:
    """Say whether a moderngl context that we have not met wraps the current native one."""
    handle, backend = native.current_handle(), _backend(ctx)
    if not handle or type(backend).__name__ != "GLContext":
        # moderngl's default loader remembers no context, so its first use has to decide.
        return bool(handle)
    # glcontext holds the native handle in its C struct but has no accessor for it.
    fields = ctypes.string_at(id(backend), type(backend).__basicsize__)
    return handle.to_bytes(ctypes.sizeof(ctypes.c_void_p), sys.byteorder) in fields


class _Guest:
    """A moderngl backend for a context that someone else made and will destroy."""

    load_opengl_function = staticmethod(native.load_function)

    def __enter__(self) -> None: ...

    def __exit__(self, *_: object) -> None: ...

    def release(self) -> None: ...


def _wrap(backend: Any, *, windowed: bool) -> moderngl.Context:
    with _creation_lock:
        default = _store.default_context
        try:
            return moderngl.create_context(standalone=not windowed, context=backend)
        finally:
            _store.default_context = default


def _join(ctx: moderngl.Context | None) -> Device:
    """Set up in the host's current context, through `ctx` if that is its moderngl wrapper."""
    gl = Api(native.load_function)
    version = gl.integer(GL.MAJOR_VERSION), gl.integer(GL.MINOR_VERSION)
    if version < (4, 3):
        gl.take_error()
        raise DriverError(
            f"The current context is OpenGL {version[0]}.{version[1]}, but compute shaders need "
            "4.3. Request it when you open the window, for example gl_version = (4, 3) in "
            "moderngl-window or glfw's CONTEXT_VERSION hints. macOS stops at 4.1."
        )
    if ctx is None or is_released(ctx) or ctx in _owners or not _may_be_current(ctx):
        with Guard(gl) as state:
            state.keep_for_adoption()
            ctx = _wrap(_Guest(), windowed=True)
    return _register(gl, ctx)


def _register(gl: Api, ctx: moderngl.Context) -> Device:
    global _used_gl
    _used_gl = True
    device = _owners[ctx] = Device(gl, ctx)
    if replaced := _devices.get(device.handle):
        replaced.close()
    _devices[device.handle] = device
    return device


class _ThreadContext:
    """A thread's headless context. The thread's end drops this object, which frees the context."""

    def __init__(self, choice: int | None) -> None:
        with _creation_lock:
            self.backend = Headless(choice)
        self.device = _register(Api(native.load_function), _wrap(self.backend, windowed=False))
        weakref.finalize(self, _free, self.device).atexit = False


def _free(device: Device) -> None:
    device.close()
    if _devices.get(device.handle) is device:
        del _devices[device.handle]
    _owners.pop(device.ctx, None)
    device.ctx.release()


def _before_fork() -> None:
    global _used_gl
    _used_gl = _used_gl or bool(native.current_handle())


def _after_fork() -> None:
    global _forked
    _forked = _used_gl
    for device in list(_devices.values()):
        device.close(FORKED)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_child=_after_fork)
