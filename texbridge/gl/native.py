"""What the window system knows: the current context, its surface, and the GPUs."""

import ctypes
import functools
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import byref, c_char_p, c_int, c_void_p
from typing import Any, NamedTuple

from texbridge.gl import constants as GL

_EGL_EXTENSIONS, _EGL_HEIGHT, _EGL_WIDTH = 0x3055, 0x3056, 0x3057
_EGL_DRAW, _EGL_READ = 0x3059, 0x305A
_EGL_CUDA_DEVICE_NV = 0x323A
_GLX_WIDTH, _GLX_HEIGHT = 0x801D, 0x801E
_MOST_DEVICES = 64

EGL_LIBRARY, GL_LIBRARY = "libEGL.so.1", "libGL.so.1"
_LIBRARIES = (
    {"wgl": "opengl32"} if sys.platform == "win32" else {"egl": EGL_LIBRARY, "glX": GL_LIBRARY}
)
_HEADLESS_SYSTEM = next(iter(_LIBRARIES))


@functools.cache
def _function(name: str) -> Any:
    """Return a window-system function whose result is a handle, or None if it is not installed."""
    try:
        function = getattr(ctypes.CDLL(_LIBRARIES[name[:3]]), name)
    except (KeyError, OSError):
        return None
    function.restype = c_void_p
    return function


def _handle(name: str, *arguments: Any) -> c_void_p:
    """Call such a function, and wrap its result so that ctypes passes all 64 bits of it on."""
    return c_void_p(_function(name)(*arguments))


@functools.cache
def _context_getters() -> dict[str, Callable[[], int | None]]:
    getters = {system: _function(system + "GetCurrentContext") for system in _LIBRARIES}
    return {system: getter for system, getter in getters.items() if getter}


def current_handle() -> int:
    """Return the address of the context that the window system calls current here, or 0."""
    for getter in _context_getters().values():
        if handle := getter():
            return handle
    return 0


def _current_system() -> str | None:
    return next((system for system, getter in _context_getters().items() if getter()), None)


def handle_getter() -> Callable[[], int | None]:
    """Return a cheaper `current_handle`, which asks only the current context's window system."""
    return _context_getters()[_current_system() or _HEADLESS_SYSTEM]


def load_function(name: str) -> int:
    """Return the address of a GL function of the current context, or 0."""
    system = _current_system() or _HEADLESS_SYSTEM
    address = _function(system + "GetProcAddress")(name.encode())
    if not address and system == "wgl":  # The library itself exports GL 1.1's functions.
        address = ctypes.cast(getattr(ctypes.CDLL("opengl32"), name, 0), c_void_p).value
    return int(address or 0)


def gl_version() -> str:
    """Return the current context's GL_VERSION, which every kind and version of GL can tell."""
    get_string = ctypes.CFUNCTYPE(c_char_p)(load_function("glGetString"))
    return bytes(get_string(GL.VERSION) or b"0.0").decode(errors="replace")


def surface_size() -> tuple[int, int]:
    """Return the size in pixels of the current window; (0, 0) where there is none.

    GL has no query for it, and the viewport need not follow the window.
    """
    system = _current_system()
    width, height = c_int(), c_int()
    if system == "wgl":
        user32, box = ctypes.CDLL("user32"), (c_int * 4)()
        user32.WindowFromDC.restype = c_void_p
        user32.GetClientRect(c_void_p(user32.WindowFromDC(_handle("wglGetCurrentDC"))), box)
        return box[2], box[3]
    if system == "egl":
        surface = _handle("eglGetCurrentSurface", _EGL_DRAW)
        query, names = _function("eglQuerySurface"), (_EGL_WIDTH, _EGL_HEIGHT)
    else:
        surface = _handle("glXGetCurrentDrawable")
        query, names = _function("glXQueryDrawable"), (_GLX_WIDTH, _GLX_HEIGHT)
    if surface:
        for name, side in zip(names, (width, height), strict=True):
            query(_handle(f"{system}GetCurrentDisplay"), surface, name, byref(side))
    return width.value, height.value


class Binding(NamedTuple):
    """A context with its display and surfaces: all that it takes to make it current again."""

    make_current: Any
    display: c_void_p
    surfaces: list[c_void_p]
    handle: int

    def bind(self) -> None:
        """Make the context current, in place of any other."""
        unbind()  # EGL and GLX each refuse a context while one of the other's is current.
        self.make_current(self.display, *self.surfaces, c_void_p(self.handle))


def current_binding() -> Binding | None:
    """Return what is current on this thread."""
    system = _current_system()
    if system is None:
        return None
    if system == "wgl":
        make, display, surfaces = "wglMakeCurrent", _handle("wglGetCurrentDC"), []
    elif system == "egl":
        make, display = "eglMakeCurrent", _handle("eglGetCurrentDisplay")
        surfaces = [_handle("eglGetCurrentSurface", side) for side in (_EGL_DRAW, _EGL_READ)]
    else:
        make, display = "glXMakeContextCurrent", _handle("glXGetCurrentDisplay")
        surfaces = [_handle("glXGetCurrentDrawable"), _handle("glXGetCurrentReadDrawable")]
    return Binding(_function(make), display, surfaces, current_handle())


def unbind() -> None:
    """Leave this thread with no current context."""
    if old := current_binding():
        old.make_current(old.display, *[None] * len(old.surfaces), None)


@contextmanager
def suspended() -> Iterator[None]:
    """Leave the thread without a context for the block, then make the old one current again."""
    old = current_binding()
    try:
        unbind()
        yield
    finally:
        if old:
            old.bind()


def _egl_extension(name: str, result: Any) -> Any:
    """Return an EGL extension's function, or something false if it is missing."""
    get_address = _function("eglGetProcAddress")
    address = get_address and get_address(name.encode())
    return address and ctypes.CFUNCTYPE(result)(address)


def egl_devices() -> list[tuple[bool, int | None]]:
    """Return, for each EGL device, whether it is a software renderer and its CUDA ordinal."""
    query = _egl_extension("eglQueryDevicesEXT", c_int)
    if not query:
        return []
    handles, count = (c_void_p * _MOST_DEVICES)(), c_int()
    query(_MOST_DEVICES, handles, byref(count))
    text = _egl_extension("eglQueryDeviceStringEXT", c_char_p)
    attribute = _egl_extension("eglQueryDeviceAttribEXT", c_int)
    devices = []
    for handle in map(c_void_p, handles[: count.value]):
        extensions = text(handle, _EGL_EXTENSIONS) or b""
        ordinal = ctypes.c_ssize_t()
        has_cuda = b"EGL_NV_device_cuda" in extensions and attribute(
            handle, _EGL_CUDA_DEVICE_NV, byref(ordinal)
        )
        software = b"EGL_MESA_device_software" in extensions
        devices.append((software, ordinal.value if has_cuda else None))
    return devices
