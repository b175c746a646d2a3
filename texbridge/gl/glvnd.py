"""Keeping a headless context usable without blocking the windows that X11 opens later.

On Linux, GL calls go through libglvnd, which refuses a GLX context while an EGL one is current on
the thread. The refusal is an X error, and that ends the process. Mesa itself has no such rule. So
we tell libglvnd that no context is current, but leave its table of GL functions in place. GL calls
still reach the context, and the next window replaces it as if both were of one kind.
"""

import ctypes
import functools
import threading
from typing import Any

from texbridge.gl import constants as GL
from texbridge.gl import native

_KNOWN_ABI = 1
_TABLE = "_glapi_tls_Current"  # a thread-local pointer to the current table of GL functions


@functools.cache
def _dispatcher() -> Any:
    """Return libglvnd's dispatch library, or None unless it works in the way that we rely on."""
    try:
        library = ctypes.CDLL("libGLdispatch.so.0")
        ctypes.c_void_p.in_dll(library, _TABLE)
        return library if library["__glDispatchGetABIVersion"]() == _KNOWN_ABI else None
    except (OSError, ValueError, AttributeError):
        return None


def can_hide() -> bool:
    """Say whether the current context can be hidden. Other drivers than Mesa's may object."""
    return "Mesa" in native.gl_version() and _dispatcher() is not None


class Hider:
    """Hides one context, on the thread that made this object and while the context is current."""

    def __init__(self) -> None:
        self._thread = threading.get_ident()
        self._pointer = ctypes.c_void_p.in_dll(_dispatcher(), _TABLE)
        self._table = self._pointer.value
        self._get_string = ctypes.CFUNCTYPE(ctypes.c_void_p)(native.load_function("glGetString"))

    def hide(self) -> None:
        _dispatcher()["__glDispatchLoseCurrent"]()
        self._pointer.value = self._table

    def is_hiding(self) -> bool:
        """Given that EGL reports no current context, say whether GL calls still go to ours."""
        return (
            threading.get_ident() == self._thread
            and self._pointer.value == self._table
            # eglReleaseThread takes the context from Mesa, but leaves the table where it is.
            and bool(self._get_string(GL.VERSION))
        )
