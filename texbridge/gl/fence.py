"""Fences, which tell the CPU how far the GPU has come."""

import weakref

from texbridge.errors import DriverError
from texbridge.gl import constants as GL
from texbridge.gl.device import Device

_ONE_SECOND = 10**9


class Fence:
    """A point in the command stream. Use it inside the guard."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._passed = False
        self._sync = device.gl.FenceSync(GL.SYNC_GPU_COMMANDS_COMPLETE, 0)
        weakref.finalize(self, device.defer, device.gl.DeleteSync, self._sync).atexit = False
        device.gl.Flush()  # A fence that never reaches the GPU never signals.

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
        while not self.passed(_ONE_SECOND):  # Waiting in steps lets Ctrl-C through.
            pass
