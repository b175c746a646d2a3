"""What texbridge knows about a driver, and keeps for one share group of its contexts."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, TypeVar

from texbridge.errors import DriverError, LimitError
from texbridge.gl import api, tuning
from texbridge.gl import constants as GL
from texbridge.gl.headless import CAN_CHOOSE_GPU, WINDOWS_GPU_HINT
from texbridge.gl.share_group import ShareGroup
from texbridge.gl.wrappers import NativeContext

T = TypeVar("T")

# As a moderngl object's `ctx`, this keeps the host's gc_mode from deleting the object.
UNMANAGED: Any = SimpleNamespace(gc_mode=None)
NO_CONTEXT = (
    "no context of yours is current on this thread. Call from the thread that draws, such as in "
    "your engine's draw callback, or make the context current first."
)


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


class Singletons(dict[Any, Any]):
    """What a device keeps one of, under the class or function that makes it on first need.

    Framebuffers, vertex arrays and queries are not shared: keep those in `context.cache`.
    """

    def __init__(self, device: "Device") -> None:
        self._device = device

    if TYPE_CHECKING:

        def __getitem__(self, kind: Callable[["Device"], T]) -> T: ...

    def __missing__(self, kind: Callable[["Device"], T]) -> T:
        made = self[kind] = kind(self._device)
        return made


class Device(ShareGroup):
    """A share group with its driver's limits and abilities, and the objects that we keep in it."""

    def __init__(self, context: NativeContext) -> None:
        super().__init__(context)
        self.limits = Limits.of(self.gl)
        self.renderer: str = self.ctx.info["GL_RENDERER"]
        self.tuning = tuning.for_renderer(self.renderer)
        self.direct_state_access = "GL_ARB_direct_state_access" in self.ctx.extensions
        self.guard.multi_binds = "GL_ARB_multi_bind" in self.ctx.extensions
        if "GL_MESA_pack_invert" in self.ctx.extensions:
            self.guard.more_pack_state = (GL.PACK_INVERT_MESA,)
        self.singletons = Singletons(self)

    def close(self, reason: str | None = None) -> None:
        super().close(reason)
        self.singletons.clear()

    @property
    def direct_buffer_access(self) -> bool:
        """Intel's drivers for Windows, and some of NVIDIA's, break it for buffers alone."""
        return self.direct_state_access and sys.platform != "win32"

    def lacks(self, what: str) -> str:
        """Return the message for a GL name that is not found, such as "texture 3"."""
        if self.headless:
            return (
                f"There is no GL {what} in texbridge's headless context. If it was not deleted, it "
                f"belongs to another context, and {NO_CONTEXT}"
            )
        return f"There is no GL {what} in the current context. Was it deleted, or made in another?"

    def how_to_choose_gpu(self, index: int) -> str:
        """Return a sentence that says how to get a context like this one on another GPU."""
        if not CAN_CHOOSE_GPU:
            return WINDOWS_GPU_HINT
        if self.headless:
            return f"Call tb.context(device={index}) before any other GL use."
        return "Create your context or window on that GPU; the display's driver chooses it."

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
