"""moderngl's wrappers of native contexts. This module knows moderngl's private parts."""

import ctypes
import operator
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Hashable
from typing import Any, NoReturn

import moderngl

from texbridge.errors import BadTypeError
from texbridge.gl import native

# moderngl keeps its default context in one global, which creating a context overwrites.
creation_lock = threading.RLock()
_store: Any = moderngl._store  # type: ignore[attr-defined]
# The type of an object's `mglo` once the object has been released.
RELEASED: type = moderngl.InvalidObject
# This gives a texture's `glo` and `samples` without the cost of two properties.
name_and_samples = operator.attrgetter("_glo", "_samples")


def is_released(gl_object: Any) -> bool:
    """Say whether a moderngl object has had `release()` called on it."""
    return type(gl_object.mglo) is RELEASED


def default_wrapper() -> moderngl.Context | None:
    """Return the context that the host last created through moderngl."""
    ctx: moderngl.Context | None = _store.default_context
    return ctx


def backend_of(ctx: Any) -> Any:
    return ctx.mglo._context


def remembers_context(ctx: moderngl.Context) -> bool:
    """Say whether a wrapper is tied to one native context. moderngl's default one is not."""
    backend = backend_of(ctx)
    return isinstance(backend, NativeContext) or type(backend).__name__ == "GLContext"


def may_wrap(ctx: moderngl.Context, handle: int) -> bool:
    """Say whether a moderngl context that we have not met can be the native one at `handle`."""
    backend = backend_of(ctx)
    if not handle or type(backend).__name__ != "GLContext":
        return bool(handle)  # Nothing speaks against it, so its first use has to decide.
    # glcontext holds the native handle in its C struct but has no accessor for it.
    fields = ctypes.string_at(id(backend), type(backend).__basicsize__)
    return handle.to_bytes(ctypes.sizeof(ctypes.c_void_p), sys.byteorder) in fields


class _ForeignArray:
    """Stands where moderngl has its C object, which it cannot make for another's array texture."""

    __slots__ = ()

    def release(self) -> None: ...

    def __getattr__(self, name: str) -> NoReturn:
        raise BadTypeError(
            f"A wrapped array texture is only a source for texbridge, and has no {name}. "
            "Use the library that made it."
        )


def external_texture_array(
    ctx: moderngl.Context, name: int, size: tuple[int, int, int], channels: int, dtype: str
) -> moderngl.TextureArray:
    """Like `ctx.external_texture`, for an array."""
    array = moderngl.TextureArray.__new__(moderngl.TextureArray)
    vars(array).update(mglo=_ForeignArray(), ctx=ctx, extra=None)
    vars(array).update(_glo=name, _size=size, _components=channels, _dtype=dtype)
    return array


class NativeContext(ABC):
    """One EGL, GLX or WGL context. It also serves as the backend of the wrapper that we make."""

    ctx: moderngl.Context
    device: Any  # the Device of its share group
    load_opengl_function = staticmethod(native.load_function)

    def __init__(self) -> None:
        """Describe the context that is current."""
        self.handle = native.current_handle()
        self.get_handle = native.handle_getter()
        self.thread = threading.get_ident()
        self._wrappers: set[moderngl.Context] = set()
        # What GL never shares between contexts, such as framebuffers, is kept here.
        self.cache: dict[Hashable, Any] = {}

    @abstractmethod
    def is_current(self) -> bool:
        """Say whether GL calls on this thread go to this context."""

    def _wrap(self, *, windowed: bool) -> None:
        backend: Any = self
        with creation_lock:
            default = _store.default_context
            try:
                self.ctx = moderngl.create_context(standalone=not windowed, context=backend)
            finally:
                _store.default_context = default

    def bound_by_user(self, framebuffer: int) -> bool:
        """Say whether this framebuffer was made and last bound through moderngl."""
        used: list[Any] = [ctx.fbo for ctx in self._wrappers if ctx.fbo is not None]
        return any(
            each.glo == framebuffer and not each._is_reference and not is_released(each)
            for each in used
        )

    def claim(self, ctx: moderngl.Context) -> None:
        """Record that a moderngl context wraps this one, which must have its Device by now."""
        self._wrappers.add(ctx)
        owners[ctx] = self


owners: dict[moderngl.Context, NativeContext] = {}
