"""Finding the current context, or making one, and telling whose a moderngl object is."""

import os
import threading
import weakref
from functools import partial
from typing import Any

import moderngl

from texbridge.errors import BadValueError, StateError
from texbridge.gl import llvm, native, pool, wrappers
from texbridge.gl.device import Device
from texbridge.gl.headless import Headless, chosen_device
from texbridge.gl.hosted import Hosted
from texbridge.gl.wrappers import RELEASED, NativeContext, is_released, owners

_FORKED = (
    "This process was forked from one that had already used OpenGL, and the driver does not "
    "survive a fork. Start workers with the 'spawn' or 'forkserver' method, for example "
    "multiprocessing.get_context('spawn') or DataLoader(multiprocessing_context='spawn')."
)


class _PerThread(threading.local):
    latest: NativeContext | None = None  # the context that was current when we last looked
    headless: "_Lifetime | None" = None


class _Lifetime:
    """Only its thread refers to this object, so the context is released when the thread ends."""

    def __init__(self, context: Headless) -> None:
        self.context = context
        weakref.finalize(self, context.ctx.release).atexit = False


_devices: list[Device] = []
_thread = _PerThread()
_used_gl = False
_forked = False


def context(device: int | None = None) -> moderngl.Context:
    """Return the moderngl context that is current on this thread.

        ctx = tb.context()

    Where none is current, this creates a headless one, which lasts until the thread ends or until
    its `release()`. On Linux, `device` (or the TEXBRIDGE_DEVICE variable) picks the GPU for it:
    NVIDIA cards count as in CUDA, then come other GPUs, then software renderers.
    """
    choice = None if device is None else chosen_device(device)
    found = _find_current(choice)
    if choice is not None and not (isinstance(found, Headless) and found.gpu_index == choice):
        raise BadValueError(
            f"context: device={device} cannot apply, because a context on {found.device.renderer} "
            f"is already current. {found.device.how_to_choose_gpu(choice)}"
        )
    found.device.keep_current()
    return found.ctx


def current_device() -> Device:
    """Return the current context's Device; with no context current, this thread's headless one."""
    latest = _thread.latest
    if (
        latest is None
        or latest.device.closed_because
        or not latest.is_current()
        or type(latest.ctx.mglo) is RELEASED
    ):
        latest = _find_current()
    device: Device = latest.device
    return device


def users_device() -> Device | None:
    """Return the current context's Device, or None if the user can have made nothing in one."""
    own, handle = _thread.headless and _thread.headless.context, native.current_handle()
    if own and not own.released and handle in (0, own.handle):
        is_users = own.in_users_hands
    else:
        is_users = bool(handle)
    return current_device() if is_users or _forked else None


def device_of(gl_object: Any) -> Device:
    """Return the Device of a moderngl object. Entering its guard checks that it is current."""
    ctx = gl_object.ctx
    owner = None if type(gl_object.mglo) is RELEASED else owners.get(ctx)
    if owner is None or type(ctx.mglo) is RELEASED:
        owner = _find_owner(gl_object)
    device: Device = owner.device
    if device.is_shared and isinstance(gl_object, moderngl.Framebuffer) and not owner.is_current():
        _require_follows_current(gl_object)
    return device


def _require_follows_current(framebuffer: moderngl.Framebuffer) -> None:
    """Refuse another context's framebuffer, unless it is a `screen` that means any window."""
    if framebuffer.glo or wrappers.remembers_context(framebuffer.ctx):
        raise StateError(
            "This Framebuffer belongs to another GL context than the current one, and contexts "
            "never share framebuffers. Make its context current first, or pass its texture."
        )


def _find_owner(gl_object: Any) -> NativeContext:
    """Refuse a released object, or place the moderngl context of one that we have not met."""
    kind, ctx = type(gl_object).__name__, gl_object.ctx
    if _forked:
        raise StateError(_FORKED)
    if is_released(gl_object):
        raise StateError(f"This {kind} was released. Create a new one.")
    if is_released(ctx):
        raise StateError(f"This {kind}'s context was released. Create a new one.")
    candidates: list[NativeContext] = []
    if native.current_handle():
        current = _find_current(wrapper=ctx)
        candidates = [current, *current.device.contexts.values()]
    owner = next((each for each in candidates if wrappers.may_wrap(ctx, each.handle)), None)
    if owner is None:
        raise StateError(
            f"This {kind} belongs to another GL context than the one that is current on this "
            "thread. Make its context current first, on the thread that uses it. If the two share "
            "objects, it is enough to call tb.context() once while its own is current."
        )
    owner.claim(ctx)
    if wrappers.backend_of(owner.ctx) is owner and isinstance(owner, Hosted):
        owner.ctx = ctx  # moderngl accepts our new textures only in the wrapper that made them.
    return owner


def _find_current(
    choice: int | None = None, wrapper: moderngl.Context | None = None
) -> NativeContext:
    if _forked:
        raise StateError(_FORKED)
    found = _find_hosted(wrapper) if native.current_handle() else _own_headless(choice)
    found.claim(found.ctx)
    _thread.latest = found
    return found


def _find_hosted(wrapper: moderngl.Context | None) -> NativeContext:
    """Return the context that the window system reports, and set up in it if it is new."""
    handle = native.current_handle()
    # The groups that know this address come first, since they are the likely ones.
    for device in sorted(_devices, key=lambda device: handle not in device.contexts):
        if found := device.find_current():
            return found
    hosted = Hosted(wrapper or wrappers.default_wrapper())
    _register(Device(hosted))
    return hosted


def _own_headless(choice: int | None) -> Headless:
    if _thread.headless is None or _thread.headless.context.released:
        own = Headless(chosen_device(choice))
        try:
            device = Device(own)
            own.before_release = partial(_close, device)
            _register(device)
            own.leave(None)
            _thread.headless = _Lifetime(own)
        except BaseException:
            own.release()
            raise
    own = _thread.headless.context
    if own.can_stay_current() and not own.is_current():
        with own.device.guard:  # It switches to the context, and leaves it usable.
            pass
    return own


def _register(device: Device) -> None:
    global _used_gl
    _used_gl = True
    llvm.protect_triton()
    with wrappers.creation_lock:
        _devices[:] = [each for each in _devices if not each.closed_because] + [device]
        for ctx in [each for each in list(owners) if is_released(each)]:
            owners.pop(ctx, None)


def _close(device: Device) -> None:
    """Finish with a headless context that is about to be destroyed."""
    try:
        pool.forget(device)  # CUDA must let go of the buffers while their context lives.
        device.collect()
    finally:
        device.close()


def _before_fork() -> None:
    global _used_gl
    _used_gl = _used_gl or bool(native.current_handle())


def _after_fork() -> None:
    global _forked
    _forked = _used_gl
    for device in _devices:
        device.guard.reset_lock()
        device.close(_FORKED)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_child=_after_fork)
