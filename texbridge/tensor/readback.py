"""Reading a tensor without stalling."""

import weakref
from collections.abc import Generator
from typing import Any

import numpy as np

from texbridge.tensor.ledger import CPU
from texbridge.tensor.shape import Shape
from texbridge.tensor.storage import Storage

_POLL_SECONDS = 0.001


class Readback:
    """A tensor's values as of `readback()`, whatever happens to the tensor afterwards.

        pending = tb.Tensor([1.0, 2.0]).readback()
        values = pending.result()  # or poll pending.done(), or `await pending`

    Until the first `result()`, use it where the tensor's context is current.
    """

    def __init__(self, storage: Storage, shape: Shape) -> None:
        self._shape, self._dtype, self._allocator = shape, storage.dtype, storage.allocator
        self._nbytes = shape.size * storage.dtype.itemsize
        self._snapshot = storage.request(self._nbytes)
        self._storage = weakref.ref(storage)
        self._version = None if storage.volatile else storage.version
        self._values = None if self._snapshot else storage.array(shape)

    def done(self) -> bool:
        """Say whether `result()` would return without waiting for the GPU. Never blocks."""
        return self._snapshot is None or self._snapshot.arrived()

    def result(self) -> np.ndarray:
        """Return the values as a read-only array, waiting for them if need be."""
        if self._values is None:
            self._values = self._collect()
            self._snapshot = None
        return self._values.view()

    def _collect(self) -> np.ndarray:
        storage = self._storage()
        assert self._snapshot is not None
        unchanged = storage and storage.version == self._version and not storage.lent_to
        if (
            storage
            and unchanged
            and (storage.snapshot is self._snapshot or storage.ledger.holds(CPU, self._nbytes))
        ):
            return storage.array(self._shape)  # One copy serves us and the tensor's cache.
        memory = self._allocator._take_host(self._nbytes)
        self._snapshot.read_into(memory)
        memory.flags.writeable = False
        return np.ndarray(self._shape, self._dtype, memory)

    def __await__(self) -> Generator[Any, None, np.ndarray]:
        import asyncio

        # Only the context's own thread can ask about a fence, so there is nobody to call us back.
        while not self.done():
            yield from asyncio.sleep(_POLL_SECONDS).__await__()
        return self.result()

    def __repr__(self) -> str:
        return f"Readback({self._shape}, {self._dtype})"
