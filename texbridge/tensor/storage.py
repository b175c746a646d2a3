"""The memory behind a tensor and its views: an SSBO, a row-major cache, and which is current."""

import weakref
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from texbridge.errors import BadValueError, StateError
from texbridge.gl.buffer import Buffer
from texbridge.gl.device import Device
from texbridge.tensor.allocator import Allocator
from texbridge.tensor.ledger import CPU, GPU, ZEROS, Ledger
from texbridge.tensor.loan import Loan
from texbridge.tensor.shape import Shape
from texbridge.tensor.snapshot import Snapshot

EDIT = "edit()"
_MOST_WARM_SHAPES = 16

# The collector runs the finalizers of everything in a dead cycle at once. It would delete a
# tensor's buffer just as the tensor returns it to the pool, so buffers in use are held from here.
_buffers_in_use: set[Buffer] = set()


class Storage:
    """Both copies are allocated on first need. Every `nbytes` argument counts from byte 0."""

    buffer: Buffer | None = None
    loan: Loan | None = None
    cache: np.ndarray | None = None
    snapshot: Snapshot | None = None  # A readback of the current values that is under way.
    version = 0  # It goes up whenever the values may have changed.
    users = 0  # This counts tensors and open `with` blocks.
    lent_to: str | None = None  # The name of the `with` block that has the memory to itself.
    alpha: str | None = None  # What to_tensor knew the fourth channel to be, or "mixed".
    open_binds = open_writable_binds = 0
    # Every array that was handed out is a view of this one, so it lives as long as any of them.
    _handed_out: "weakref.ref[np.ndarray] | None" = None

    def __init__(self, dtype: np.dtype, nbytes: int, allocator: Allocator) -> None:
        self.dtype = dtype
        self.nbytes = nbytes
        self.allocator = allocator
        self.ledger = Ledger(nbytes)
        self.warm: dict[Shape, np.ndarray] = {}  # Read-only arrays that are still current.

    # Lifetime

    def drop_user(self) -> None:
        """Free the memory if this was the last user. Makes no GL call, so is safe anywhere."""
        self.users -= 1
        if not self.users:
            self.version += 1
            self._drop_cache()
            self.drop_buffer()

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Keep the memory for the length of a block, even if its tensors are released."""
        self.users += 1
        try:
            yield
        finally:
            self.drop_user()

    def lend(self, block: str | None) -> None:
        """Give a `with` block the memory to itself, or take it back."""
        self.warm.clear()
        self.lent_to = block

    def require_free(self) -> None:
        """Raise if a block has the memory, or if the owner of a borrowed buffer took it away."""
        if self.lent_to:
            raise _inside(self.lent_to)
        if self.loan:
            self.loan.check()

    def require_unbound(self) -> None:
        if self.open_binds:
            raise _inside("bind()")

    @property
    def volatile(self) -> bool:
        """Whether others can write the buffer without telling us."""
        return self.loan is not None or self.open_writable_binds > 0

    def wrote(self, side: int, nbytes: int) -> None:
        """Record that `side` has new values."""
        self.version += 1
        self.snapshot = None
        self.warm.clear()
        self.ledger.claim(side, nbytes)
        if side != GPU and self.buffer and (self.loan or self.open_binds):
            self.on_gpu(self.buffer.device, nbytes)  # Others read the buffer without asking.
            if self.volatile:
                self.ledger.claim(GPU, nbytes)

    # The CPU side

    def array(self, shape: Shape) -> np.ndarray:
        """Return the values as a read-only array that never changes."""
        if (array := self.warm.get(shape)) is not None:
            return array
        nbytes = shape.size * self.dtype.itemsize
        if self.lent_to == EDIT:
            copy = self.download(nbytes)
            copy.flags.writeable = False
            return self.typed(copy, shape)
        self.require_free()
        if self.cache is None or not self.ledger.holds(CPU, nbytes):
            self._fetch(nbytes)
        assert self.cache is not None
        root = self._handed_out() if self._handed_out else None
        if root is None:
            root = np.frombuffer(self.cache.data.toreadonly(), np.uint8)
            self._handed_out = weakref.ref(root)
        array = self.typed(root, shape)
        if not self.volatile:
            if len(self.warm) == _MOST_WARM_SHAPES:
                self.warm.clear()
            self.warm[shape] = array
        return array

    def typed(self, memory: np.ndarray, shape: Shape) -> np.ndarray:
        """Return the first bytes of `memory` as elements in `shape`, with no copy."""
        return np.ndarray(shape, self.dtype, memory)

    def download(self, nbytes: int) -> np.ndarray:
        """Return a private copy, straight from whichever side has the values."""
        if self.lent_to != EDIT:
            self.require_free()
        copy = self.allocator._take_host(nbytes)
        self._gather(copy, nbytes)
        return copy

    def writable_cache(self, nbytes: int) -> np.ndarray:
        """Return the cache with current values and no other viewer. Call `wrote` afterwards."""
        self.require_free()
        if self.buffer and (self.loan or self.open_binds):
            self.buffer.device.require_current()
        if self.ledger.holds(CPU, nbytes):
            return self._private_cache()
        return self._fetch(nbytes)

    def replace(self, values: np.ndarray) -> None:
        """Overwrite with one copy: into the buffer if there is one, else into the cache."""
        self.require_free()
        nbytes = values.size * self.dtype.itemsize
        if self.buffer is None:
            cache = self._private_cache(skip=nbytes)
            np.copyto(self.typed(cache, Shape(values.shape)), values, casting="unsafe")
            self.wrote(CPU, nbytes)
        else:
            self._after_barrier(self.buffer).write(np.ascontiguousarray(values, self.dtype))
            self.wrote(GPU, nbytes)

    def fill(self, value: np.ndarray, nbytes: int) -> None:
        self.require_free()
        pattern = value.tobytes()
        if self.buffer is not None:
            self._after_barrier(self.buffer).fill(pattern, nbytes)
            self.wrote(GPU, nbytes)
        elif any(pattern):
            self.replace(np.broadcast_to(value, nbytes // len(pattern)))
        else:
            self.wrote(ZEROS, nbytes)

    def move_cache(self, skip: int = 0) -> np.ndarray:
        """Move the cache to fresh memory, and leave the old to the arrays that still use it.

        The first `skip` bytes are not copied, because the caller is about to overwrite them.
        """
        old, new = self.cache, self.allocator._take_host(self.nbytes)
        if old is not None:
            for start, end, holders in self.ledger.spans(self.nbytes):
                if holders & CPU:
                    new[max(start, skip) : end] = old[max(start, skip) : end]
        self._drop_cache()
        self.cache = new
        return new

    def _private_cache(self, skip: int = 0) -> np.ndarray:
        """Return the cache, in memory that no array outside can see (copy on write)."""
        self.warm.clear()
        if self.cache is None or (self._handed_out and self._handed_out() is not None):
            return self.move_cache(skip)
        return self.cache

    def _fetch(self, nbytes: int) -> np.ndarray:
        """Bring the first `nbytes` of the cache up to date, and return it."""
        cache = self._private_cache()
        self._gather(cache, nbytes)
        if not self.volatile:
            self.ledger.add(CPU, nbytes)
        if self.snapshot and self.snapshot.nbytes <= nbytes:
            self.snapshot = None
        return cache

    def _gather(self, target: np.ndarray, nbytes: int) -> None:
        """Fill `target` with the current values, each run from the nearest place that has it."""
        for start, end, holders in self.ledger.spans(nbytes):
            if holders & CPU:
                assert self.cache is not None
                if target is not self.cache:
                    target[start:end] = self.cache[start:end]
            elif holders & ZEROS:
                target[start:end] = 0
            elif self.snapshot and end <= self.snapshot.nbytes:
                self.snapshot.read_into(target[start:end], start)
            else:
                assert self.buffer is not None
                self._after_barrier(self.buffer).read_into(target[start:end], start)

    def _drop_cache(self) -> None:
        self.warm.clear()
        self.cache = self._handed_out = None

    def request(self, nbytes: int) -> Snapshot | None:
        """Start the values on their way to the CPU; None if they need no transfer."""
        self.require_free()
        if self.buffer is None or self.ledger.holds(CPU | ZEROS, nbytes):
            return None
        if self.snapshot and self.snapshot.nbytes >= nbytes:
            return self.snapshot
        snapshot = Snapshot(self.on_gpu(self.buffer.device, nbytes), nbytes, self.allocator._pool)
        if not self.volatile:
            self.snapshot = snapshot
        return snapshot

    # The GPU side

    def _after_barrier(self, buffer: Buffer) -> Buffer:
        """Return the buffer, after a barrier if the user's shaders may have written it."""
        if self.loan or self.open_writable_binds:
            with buffer.device.guard:
                buffer.device.barrier()
        return buffer

    def follows_the_window(self) -> bool:
        """Say whether the buffer is headless, a window is current now, and the values can move."""
        buffer = self.buffer
        if buffer is None or self.loan or self.open_binds:
            return False
        return buffer.device.is_displaced()

    def on_gpu(self, device: Device, nbytes: int) -> Buffer:
        """Return the buffer, with its first `nbytes` current. `device` must be current."""
        if self.lent_to or self.loan:
            self.require_free()
        buffer = self.buffer
        if buffer is not None and buffer.device is not device and self.follows_the_window():
            self.detach()
            buffer = None
        if buffer is None:
            buffer = self.buffer = self.allocator._pool.take_or_make(device, self.nbytes, Buffer)
            _buffers_in_use.add(buffer)
        elif buffer.device is not device:
            buffer.device.require_current()
            raise StateError(
                "This tensor lives in another GL context than the one that this call uses. Call "
                "detach() under the tensor's own context first, which moves it to the CPU."
            )
        if nbytes and not self.ledger.holds(GPU, nbytes):
            for start, end, holders in self.ledger.spans(nbytes):
                if not holders & GPU:
                    self._send(buffer, start, end, holders)
            self.ledger.add(GPU, nbytes)
        return self._after_barrier(buffer) if self.loan or self.open_binds else buffer

    def _send(self, buffer: Buffer, start: int, end: int, holders: int) -> None:
        if holders & ZEROS:
            step = 16 if (start | end) % 16 == 0 else self.dtype.itemsize
            buffer.fill(bytes(step), end - start, start)
        else:
            assert self.cache is not None
            buffer.write(self.cache[start:end], start)

    def for_shaders(self, device: Device, nbytes: int) -> Buffer:
        """Like `on_gpu`, but the buffer is sure to end on a whole texel."""
        buffer = self.on_gpu(device, nbytes)
        return self.loan.for_shaders(nbytes) if self.loan else buffer

    def flush(self, device: Device) -> None:
        """Move the values to the GPU, and free the cache."""
        self.on_gpu(device, self.nbytes)
        self.ledger.forget(CPU)
        self._drop_cache()

    def attach(self, loan: Loan, keep_values: bool) -> None:
        self.require_unbound()
        if self.lent_to:
            raise _inside(self.lent_to)
        if self.loan and self.loan.owner is loan.owner:
            raise BadValueError(
                "attach: the tensor is on this buffer already. Pass another, or detach() first."
            )
        if keep_values and self.buffer and self.buffer.device is loan.buffer.device:
            loan.buffer.copy_from(self.on_gpu(self.buffer.device, self.nbytes), self.nbytes)
        elif keep_values:
            loan.buffer.write(self.array(Shape(self.nbytes // self.dtype.itemsize)))
        self.borrow(loan, self.nbytes)

    def borrow(self, loan: Loan, nbytes: int) -> None:
        """Become the first `nbytes` of someone else's buffer."""
        self.drop_buffer()
        self._drop_cache()
        self.loan, self.buffer = loan, loan.buffer
        self.nbytes, self.ledger = nbytes, Ledger(nbytes)
        self.wrote(GPU, nbytes)

    def detach(self) -> None:
        """Move the values to the CPU, and give up the buffer."""
        self.require_free()
        self.require_unbound()
        if not self.ledger.holds(CPU | ZEROS, self.nbytes):
            self._fetch(self.nbytes)
            self.ledger.add(CPU, self.nbytes)
        self.drop_buffer()

    def drop_buffer(self) -> None:
        """Return the buffer to the pool, or to its owner. Makes no GL call."""
        buffer, loan = self.buffer, self.loan
        if buffer is None:
            return
        self.buffer = self.loan = self.snapshot = None
        _buffers_in_use.discard(buffer)
        if self.users:
            self.ledger.forget(GPU)
        if loan:
            loan.end()
        elif not buffer.device.closed_because:
            self.allocator._pool.give(buffer)


def _inside(block: str) -> StateError:
    return StateError(
        f"This tensor, or a view of it, is inside a `with tensor.{block}` block, which needs its "
        "memory. Do this after the block ends."
    )
