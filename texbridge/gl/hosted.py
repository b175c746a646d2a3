"""A context that the host made and will destroy, without telling us."""

import ctypes
import os
from functools import partial

import moderngl

from texbridge.errors import DriverError
from texbridge.gl import constants as GL
from texbridge.gl import native, wrappers
from texbridge.gl.api import Api
from texbridge.gl.guard import Guard
from texbridge.gl.wrappers import NativeContext, is_released

_LABEL_BYTES = 32


class Marker:
    """A GL object with a random label. Finding it again shows where GL calls are going.

    Addresses cannot show that, because a new context often gets the address of a dead one.
    """

    def __init__(self, gl: Api, kind: int, name: int, is_function: str) -> None:
        # Every call asks these two, and ctypes is quicker without declared argument types.
        self._exists = ctypes.CFUNCTYPE(ctypes.c_ubyte)(native.load_function(is_function))
        self._get_label = ctypes.CFUNCTYPE(None)(native.load_function("glGetObjectLabel"))
        self._name = name
        self._expected = os.urandom(8).hex().encode()
        self._label = ctypes.create_string_buffer(_LABEL_BYTES)
        self._query = kind, name, _LABEL_BYTES, None, self._label
        gl.ObjectLabel(kind, name, -1, self._expected)

    def is_here(self) -> bool:
        """Say whether the current context holds this object. There must be a current context."""
        if not self._exists(self._name):
            return False
        self._label.value = b""
        self._get_label(*self._query)
        return self._label.value == self._expected


def _require_compute_shaders() -> None:
    """Refuse the current context unless it is desktop OpenGL 4.3 or later."""
    version = native.gl_version()
    if version.startswith("OpenGL ES"):
        raise DriverError(
            f"The current context is {version}, but texbridge needs desktop OpenGL 4.3. Request "
            "that when you open the window: in Qt, call setRenderableType(QSurfaceFormat.OpenGL) "
            "on the format; in glfw, leave the CLIENT_API hint at OPENGL_API."
        )
    major, minor = map(int, version.split()[0].split(".")[:2])
    if (major, minor) < (4, 3):
        raise DriverError(
            f"The current context is OpenGL {major}.{minor}, but compute shaders need 4.3. Request "
            "it when you open the window, for example gl_version = (4, 3) in moderngl-window or "
            "glfw's CONTEXT_VERSION hints. macOS stops at 4.1."
        )


class Hosted(NativeContext):
    """The host's context, which must be current when this object is made."""

    def __init__(self, ctx: moderngl.Context | None) -> None:
        _require_compute_shaders()
        super().__init__()
        # The Device's Api keeps answers in memory that another thread's call may be using.
        self._gl = gl = Api(native.load_function)
        # Contexts never share vertex arrays, so one tells this context from all others. A
        # framebuffer would not, because Mesa shares those.
        name, bound = gl.ask(gl.GenVertexArrays, 1), gl.integer(GL.VERTEX_ARRAY_BINDING)
        with Guard(gl) as state:
            state.brief_changes.append(partial(gl.BindVertexArray, bound))
            gl.BindVertexArray(name)  # It exists only once it has been bound.
        self._marker = Marker(gl, GL.VERTEX_ARRAY, name, "glIsVertexArray")
        self.choose_wrapper(ctx)

    def choose_wrapper(self, ctx: moderngl.Context | None) -> None:
        """Work through `ctx` if it is the host's wrapper of this context, or else make one."""
        unknown = ctx is not None and not is_released(ctx) and ctx not in wrappers.owners
        if ctx is not None and unknown and wrappers.may_wrap(ctx, self.handle):
            self.ctx = ctx
            return
        with Guard(self._gl) as state:
            state.keep_for_adoption()
            self._wrap(windowed=True)
            # moderngl causes an error if the bound framebuffer has other than a plain 2D texture.
            self._gl.take_error()

    def is_current(self) -> bool:
        return self.get_handle() == self.handle and self._marker.is_here()

    # moderngl calls these on its backend. Switching and destroying are left to the host.

    def __enter__(self) -> None: ...

    def __exit__(self, *_: object) -> None: ...

    def release(self) -> None: ...
