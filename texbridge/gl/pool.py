"""The pool of reusable memory: idle blocks for anyone, and the conversions' working memory."""

import functools
import itertools
import threading
import weakref
from collections import deque
from collections.abc import Callable, Hashable
from operator import attrgetter
from typing import Any, TypeVar

from texbridge.errors import LimitError
from texbridge.gl.device import Device

T = TypeVar("T")
B = TypeVar("B", bound="Block")

DEFAULT_BUDGET = 512 * 2**20
MAX_BYTES = 2**31
_MOST_BLOCKS = 256

pools: "weakref.WeakSet[Pool]" = weakref.WeakSet()
tick = itertools.count().__next__  # one clock for all blocks, to find the least recently used


def round_up(value: int, step: int) -> int:
    return -(-value // step) * step


@functools.lru_cache(128)
def padded(nbytes: int) -> int:
    """Add up to an eighth, so that a size that drifts from frame to frame finds its old block."""
    return min(round_up(max(nbytes, 1), max(2 ** nbytes.bit_length() // 16, 256)), MAX_BYTES)


class Block:
    """Memory that a pool can hold. CPU memory has no device."""

    device: Any
    size: int
    last_used = 0

    def in_use(self) -> bool:
        return False


class Working(Block):
    """An object that stays in the pool under a key, even while a call uses it."""

    call = -1  # the value of `guard.calls` when it was last handed out

    def __init__(self, device: Device, size: int, content: Any) -> None:
        self.device, self.size, self.content = device, size, content

    def in_use(self) -> bool:
        guard = self.device.guard
        # A call on another thread may be picking the block up at this very moment.
        return guard.is_open and (self.call == guard.calls or not guard.is_open_here())


class Pool:
    """Blocks of at most `budget` bytes in all. Eviction drops a block, which then frees itself.

    Finalizers give blocks back at any moment, even while this thread holds the lock. So blocks
    arrive through a queue, which whoever holds the lock empties, and a take may simply miss.
    """

    def __init__(self, budget: int) -> None:
        self.budget = budget
        self.blocks: dict[Hashable, Any] = {}  # an idle block is its own key
        self._nbytes = 0
        self._arrivals: deque[tuple[Hashable, Block]] = deque()
        self._lock = threading.Lock()
        pools.add(self)

    def take(self, device: Device | None, nbytes: int, kind: type[B]) -> B | None:
        """Remove and return the idle block that fits best, if there is one."""
        if self._lock.locked():
            return None
        with self._lock:  # Unlike acquire(), `with` cannot be cut short by Ctrl-C.
            ideal = padded(nbytes)
            best, limit = None, 2 * ideal  # A small tensor must not tie up a large block.
            for block in reversed(self.blocks.values()):
                if type(block) is kind and nbytes <= block.size <= limit and block.device is device:
                    best, limit = block, block.size - 1
                    if limit < ideal:
                        break
            if best is not None:
                del self.blocks[best]
                self._nbytes -= best.size
        if self._arrivals:
            self.trim()
        return best

    def take_or_make(self, device: Device, nbytes: int, kind: type[B]) -> B:
        """Return a `kind(device, size)` of at least `nbytes`, with undefined contents."""
        found = self.take(device, nbytes, kind)
        if found is not None:
            return found
        make: Callable[[Device, int], B] = kind
        try:
            return make(device, padded(nbytes))
        except LimitError:
            make_room(device)
        return make(device, nbytes)

    def give(self, block: Block) -> None:
        """Keep a block that its user is done with. Makes no GL call, so it is safe anywhere."""
        if block.size <= self.budget:
            block.last_used = tick()
            self._arrivals.append((block, block))
            self.trim()

    def keep(self, key: Hashable, block: Working) -> None:
        """Keep working memory: at least until its call ends, and then within the budget."""
        self._arrivals.append((key, block))
        self.trim()
        if self._nbytes > self.budget:
            block.device.defer(self.trim)

    def waiting(self, key: Hashable) -> Any:
        """Return the block under `key` if it is still in the queue, or has just left it."""
        queued = [block for its_key, block in self._arrivals.copy() if its_key == key]
        return queued[0] if queued else self.blocks.get(key)

    def trim(self, unwanted: Callable[[Block], bool] | None = None) -> None:
        """Take in the arrivals, and evict what is `unwanted` or past the budget."""
        blocks, arrivals = self.blocks, self._arrivals
        while not self._lock.locked():
            with self._lock:
                while arrivals:
                    key, block = arrivals[0]
                    blocks[key] = block
                    self._nbytes += block.size
                    arrivals.popleft()
                if unwanted or self._nbytes > self.budget or len(blocks) > _MOST_BLOCKS:
                    self._evict(unwanted)
            if not arrivals:
                return

    def _evict(self, unwanted: Callable[[Block], bool] | None) -> None:
        blocks = self.blocks
        for key, block in list(blocks.items()):
            if _is_dead(block) or (unwanted and unwanted(block) and not block.in_use()):
                del blocks[key]
        self._nbytes = sum(map(attrgetter("size"), blocks.values()))
        for key, block in sorted(blocks.items(), key=lambda item: item[1].last_used):
            if self._nbytes <= self.budget and len(blocks) <= _MOST_BLOCKS:
                break
            if not block.in_use():
                del blocks[key]
                self._nbytes -= block.size

    def held(self) -> list[Block]:
        """Return the blocks that the pool holds now."""
        self.trim(_is_dead)
        return list(self.blocks.copy().values())

    def clear(self) -> None:
        """Evict all that no running call uses. Other contexts free theirs at their next call."""
        devices = {block.device for block in self.held()}
        self.trim(lambda _: True)
        for device in devices - {None}:
            device.collect()


def _is_dead(block: Block) -> bool:
    return block.device is not None and bool(block.device.closed_because)


def make_room(device: Device | None) -> None:
    """Empty all pools after an allocation has failed, so that it is worth trying again."""
    for pool in list(pools):
        pool.clear()
    if device is not None:
        with device.guard:
            device.make_room()
        device.defer(DEFAULT.trim)  # The running call's memory may still be past the budget.


def forget(device: Device) -> None:
    """Evict a device's blocks from all pools, before its context is destroyed."""
    for pool in list(pools):
        pool.trim(lambda block: block.device is device)


DEFAULT = Pool(DEFAULT_BUDGET)
_default_blocks = DEFAULT.blocks


def working(device: Device, key: Hashable, nbytes: int, make: Callable[[], T]) -> T:
    """Return the object kept under `key`, made on first need. It is yours until the call ends.

    Call inside the guard. `nbytes` is what the object counts for in the default pool's budget.
    """
    block = _default_blocks.get((device, key)) or DEFAULT.waiting((device, key))
    is_new = block is None
    if is_new:
        try:
            content = make()
        except LimitError:
            make_room(device)
            content = make()
        block = Working(device, nbytes, content)
    block.call, block.last_used = device.guard.calls, tick()
    if is_new:
        DEFAULT.keep((device, key), block)
    return block.content  # type: ignore[no-any-return]
