"""Fences, and buffers that the CPU can read without waiting for the rest of the GPU's work."""

import ctypes
import weakref

import numpy as np

from texbridge.errors import DriverError
from texbridge.gl import constants as GL
from texbridge.gl.buffer import Buffer
from texbridge.gl.device import Device

_ONE_SECOND = 10**9
_READ_PERSISTENT_COHERENT = GL.MAP_READ_BIT | GL.MAP_PERSISTENT_BIT | GL.MAP_COHERENT_BIT


class Fence:
    """A point in the command stream. Use it inside the guard."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._passed = False
        self._sync = device.gl.FenceSync(GL.SYNC_GPU_COMMANDS_COMPLETE, 0)
        weakref.finalize(self, device.defer, device.gl.DeleteSync, self._sync).atexit = False
        device.gl.Flush()  # a fence that never reaches the GPU never signals

    def passed(self, nanoseconds: int = 0) -> bool:
        """Say whether the GPU got here, waiting at most so long."""
        if not self._passed:
            status = self._device.gl.ClientWaitSync(self._sync, 0, nanoseconds)
            if status == GL.WAIT_FAILED:
                self._device.gl.take_error()
                raise DriverError(
                    f"{self._device.renderer} failed while waiting for the GPU. The context may "
                    "have been lost; create a new one."
                )
            self._passed = status != GL.TIMEOUT_EXPIRED
        return self._passed

    def wait(self) -> None:
        while not self.passed(_ONE_SECOND):  # in steps, so that Ctrl-C works
            pass


def has_buffer_storage(device: Device) -> bool:
    return device.ctx.version_code >= 440 or "GL_ARB_buffer_storage" in device.ctx.extensions


class StagingBuffer(Buffer):
    """A target for copies, mapped for good where the driver can. Read it after a fence."""

    _mapped = 0

    def _allocate(self) -> None:
        gl, target = self.device.gl, GL.COPY_WRITE_BUFFER
        if has_buffer_storage(self.device):
            gl.BufferStorage(
                target, self.size, None, _READ_PERSISTENT_COHERENT | GL.CLIENT_STORAGE_BIT
            )
            self._mapped = gl.MapBufferRange(target, 0, self.size, _READ_PERSISTENT_COHERENT)
        else:
            gl.BufferData(target, self.size, None, GL.STREAM_READ)

    def read_into(self, array: np.ndarray, offset: int = 0) -> None:
        if not self._mapped:
            super().read_into(array, offset)
            return
        with self.device.guard:  # the mapping dies with its context
            ctypes.memmove(array.ctypes.data, self._mapped + offset, array.nbytes)
