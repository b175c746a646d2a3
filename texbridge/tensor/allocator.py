"""The public face of a pool: its budget, scopes that release tensors, and pooled CPU memory."""

import weakref
from contextvars import ContextVar
from typing import NamedTuple, Protocol, Self

import numpy as np

from texbridge import checks
from texbridge.errors import BadValueError, LimitError, StateError
from texbridge.gl import pool
from texbridge.gl.buffer_object import address_of

_LEAST_POOLED_HOST_BYTES = 2**17  # malloc recycles smaller blocks by itself.
_HOST_ALIGNMENT = 256  # DLPack asks for this, and it also suits memcpy.


class _Releasable(Protocol):
    def release(self) -> None: ...


class Scope(NamedTuple):
    """One `with allocator:` block."""

    allocator: "Allocator"
    tensors: "weakref.WeakSet[_Releasable]"
    outer: "Scope | None"


current_scope: ContextVar[Scope | None] = ContextVar("texbridge_scope", default=None)


class _HostBlock(pool.Block):
    def __init__(self, size: int) -> None:
        memory = np.empty(size + _HOST_ALIGNMENT, np.uint8)
        self.device, self.size = None, size
        self.memory = memory[-address_of(memory) % _HOST_ALIGNMENT :][:size]


class Allocator:
    """A pool of idle GPU buffers and CPU memory, of at most `budget` bytes in all.

        with tb.Allocator(budget=64 * 2**20):
            kept = tb.Tensor.zeros((2, 3)).take_ownership()

    Tensors made in the block use this pool, and are released at its end unless they were taken.
    The same allocator can be entered again, on any thread. Other tensors, and the working memory
    of all conversions, use `Allocator.default()`.
    """

    def __init__(self, budget: int = pool.DEFAULT_BUDGET) -> None:
        self._pool = pool.Pool(0)
        self.budget = budget

    @staticmethod
    def default() -> "Allocator":
        """Return the pool of the tensors that are made outside any `with` block."""
        return DEFAULT

    @property
    def budget(self) -> int:
        """The most idle bytes to keep. The longest idle go first; live tensors do not count."""
        return self._pool.budget

    @budget.setter
    def budget(self, budget: int) -> None:
        budget = checks.whole("budget", budget)
        if budget < 0:
            raise BadValueError(f"budget is {budget}; expected 0 (no pooling) or more bytes.")
        self._pool.budget = budget
        self._pool.trim()

    @property
    def pooled_bytes(self) -> int:
        """The idle bytes that the pool holds now."""
        return sum(block.size for block in self._pool.held())

    def clear(self) -> None:
        """Free the idle memory. Buffers of another context go when that is next used."""
        self._pool.clear()

    def __enter__(self) -> Self:
        current_scope.set(Scope(self, weakref.WeakSet(), current_scope.get()))
        return self

    def __exit__(self, *_: object) -> None:
        scope = current_scope.get()
        if scope is None or scope.allocator is not self:
            raise StateError(
                "This Allocator is not the innermost one that was entered here. Leave `with` "
                "blocks in order, on the thread or task that entered them."
            )
        current_scope.set(scope.outer)
        for tensor in list(scope.tensors):
            tensor.release()

    def __repr__(self) -> str:
        return f"Allocator(budget={self.budget:_}, pooled_bytes={self.pooled_bytes:_})"

    def _take_host(self, nbytes: int) -> np.ndarray:
        """Return undefined bytes, which come back to the pool once no array is left on them."""
        if nbytes < _LEAST_POOLED_HOST_BYTES:
            return np.empty(nbytes, np.uint8)
        block = self._pool.take(None, nbytes, _HostBlock) or _allocate_host(nbytes)
        # NumPy traces a view's base back only as far as a memoryview, so all views hold `root`.
        root = np.frombuffer(block.memory.data, np.uint8, nbytes)
        weakref.finalize(root, self._pool.give, block).atexit = False
        return root


def _allocate_host(nbytes: int) -> _HostBlock:
    for size in (pool.padded(nbytes), nbytes):
        try:
            return _HostBlock(size)
        except MemoryError:
            pool.make_room(None)
    raise LimitError(
        f"There is no CPU memory left for {nbytes:,} bytes. Release what is no longer needed; "
        "tb.memory_stats() lists the live tensors."
    )


DEFAULT = Allocator()
DEFAULT._pool = pool.DEFAULT
