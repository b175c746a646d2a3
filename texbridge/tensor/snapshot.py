"""A buffer's bytes at one moment, on their way to the CPU."""

import weakref

import numpy as np

from texbridge.gl.buffer import Buffer
from texbridge.gl.buffer_object import address_of
from texbridge.gl.pool import Pool
from texbridge.gl.staging import DownloadBuffer

held: set[DownloadBuffer] = set()  # the staging buffers of all live snapshots


class Snapshot:
    """A copy into a pooled staging buffer, and the fence behind it."""

    def __init__(self, source: Buffer, nbytes: int, pool: Pool) -> None:
        self.nbytes = nbytes
        self._device = device = source.device
        with device.guard:
            self._staging = pool.take_or_make(device, nbytes, DownloadBuffer)
            held.add(self._staging)
            weakref.finalize(self, _give_back, self._staging, pool).atexit = False
            self._staging.request(source, nbytes)

    def arrived(self) -> bool:
        with self._device.guard:
            return self._staging.fence.passed()

    def read_into(self, array: np.ndarray, offset: int = 0) -> None:
        """Fill `array`, waiting for the copy but not for any later work."""
        with self._device.guard:  # The mapping dies with its context, so this check matters.
            self._staging.receive(address_of(array), array.nbytes, offset)


def _give_back(staging: DownloadBuffer, pool: Pool) -> None:
    held.discard(staging)
    pool.give(staging)
