"""What all GL buffers have in common: a name, a size, and deletion under their own context."""

import ctypes
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from texbridge.errors import LimitError
from texbridge.gl import constants as GL
from texbridge.gl.device import Device
from texbridge.gl.pool import MAX_BYTES, Block, round_up

TEXEL_BYTES = 16


def check_size(nbytes: int, what: str) -> None:
    """Refuse more memory than one buffer may hold."""
    if nbytes > MAX_BYTES:
        raise LimitError(
            f"{what} needs {nbytes / 2**30:.2f} GiB, but the limit on the GPU is 2 GiB. "
            "Use a smaller batch, size or dtype."
        )


def address_of(array: np.ndarray) -> int:
    try:  # This is several times as fast as NumPy's ways, but only for writable arrays.
        return ctypes.addressof(ctypes.c_char.from_buffer(array))  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return array.ctypes.data


class _ThroughBindings:
    """The buffer functions of direct state access, where it is missing or broken."""

    def __init__(self, device: Device) -> None:
        self._device = device

    def _bind(self, name: int, target: int = GL.COPY_WRITE_BUFFER) -> int:
        self._device.guard.bind_buffer(target, name)
        return target

    def CreateBuffers(self, count: int, names: Any) -> None:
        self._device.gl.GenBuffers(count, names)

    def NamedBufferData(self, name: int, *rest: Any) -> None:
        self._device.gl.BufferData(self._bind(name), *rest)

    def NamedBufferStorage(self, name: int, *rest: Any) -> None:
        self._device.gl.BufferStorage(self._bind(name), *rest)

    def MapNamedBufferRange(self, name: int, *rest: Any) -> Any:
        return self._device.gl.MapBufferRange(self._bind(name), *rest)

    def UnmapNamedBuffer(self, name: int) -> None:
        self._device.gl.UnmapBuffer(self._bind(name))

    def NamedBufferSubData(self, name: int, *rest: Any) -> None:
        self._device.gl.BufferSubData(self._bind(name), *rest)

    def GetNamedBufferSubData(self, name: int, *rest: Any) -> None:
        self._device.gl.GetBufferSubData(self._bind(name), *rest)

    def ClearNamedBufferSubData(self, name: int, *rest: Any) -> None:
        self._device.gl.ClearBufferSubData(self._bind(name), *rest)

    def CopyNamedBufferSubData(self, source: int, target: int, *rest: Any) -> None:
        bound = self._bind(source, GL.COPY_READ_BUFFER), self._bind(target)
        self._device.gl.CopyBufferSubData(*bound, *rest)


class BufferObject(Block):
    """A buffer of at least `size` bytes. Its methods need the guard.

    Dropping it, on any thread, queues its deletion. A borrowed one is never deleted.
    """

    device: Device

    def __init__(self, device: Device, size: int, *, borrow: int = 0) -> None:
        """Allocate `size` undefined bytes, padded to whole texels, or use the GL name `borrow`."""
        self.device = device
        self.name = borrow
        self.size = size
        self.borrowed = bool(borrow)
        self._gl: Any = device.gl if device.direct_buffer_access else _ThroughBindings(device)
        self._cleanups: list[tuple[Any, ...]] = []
        self._finalizer = weakref.finalize(self, _clean_up, device, self._cleanups)
        self._finalizer.atexit = False
        if borrow:
            return
        check_size(size, "A buffer")
        self.size = round_up(max(size, 1), TEXEL_BYTES)
        gl = self._gl
        with device.guard, device.allocating(f"a buffer of {size:,} bytes"):
            self.name = device.gl.ask(gl.CreateBuffers, 1)
            self.at_end(_delete, device, self.name)
            self._allocate(gl)

    def _allocate(self, gl: Any) -> None:
        # The GPU writes it and the GPU reads it. Drivers put DYNAMIC buffers in host memory.
        gl.NamedBufferData(self.name, self.size, None, GL.STATIC_COPY)

    def at_end(self, cleanup: Callable[..., None], *arguments: Any) -> None:
        """Run `cleanup` under the buffer's context when it ends, the latest one first."""
        self._cleanups.append((cleanup, *arguments))

    def end(self) -> None:
        """Queue the clean-ups now, as dropping this object would."""
        self._finalizer()

    def copy_range(
        self, source: "BufferObject", nbytes: int, offset: int, source_offset: int
    ) -> None:
        gl = self._gl
        gl.CopyNamedBufferSubData(source.name, self.name, source_offset, offset, nbytes)

    def put(self, address: int | bytes, nbytes: int, offset: int) -> None:
        """Have the driver copy bytes in from CPU memory."""
        gl = self._gl
        gl.NamedBufferSubData(self.name, offset, nbytes, address)

    def get(self, address: int, nbytes: int, offset: int) -> None:
        """Have the driver copy bytes out to CPU memory, which waits for the GPU."""
        gl = self._gl
        gl.GetNamedBufferSubData(self.name, offset, nbytes, address)


def _delete(device: Device, name: int) -> None:
    device.gl.delete(device.gl.DeleteBuffers, name)


def _clean_up(device: Device, cleanups: list[tuple[Any, ...]]) -> None:
    for cleanup in reversed(cleanups):
        device.defer(*cleanup)
