"""Who holds the memory."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from texbridge import checks
from texbridge.gl.pool import Working, pools
from texbridge.tensor import snapshot
from texbridge.tensor.view import live

_PICKLE_VERSION = 1


class TensorStats(NamedTuple):
    """One live tensor. Memory that views share is counted under the oldest of them."""

    name: str
    shape: tuple[int, ...]
    dtype: str
    nbytes: int
    gpu_bytes: int
    cpu_bytes: int

    def __getstate__(self) -> dict[str, Any]:
        return {"version": _PICKLE_VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        checks.pickled_fields("TensorStats", state, _PICKLE_VERSION)


@dataclass(frozen=True)
class MemoryStats:
    """The live tensors, largest first, and the idle bytes of all pools. It prints as a table."""

    tensors: tuple[TensorStats, ...]
    pooled_bytes: int
    working_bytes: int = 0  # the part of `pooled_bytes` that conversions and transfers work in
    readback_bytes: int = 0  # the staging buffers of readbacks that have not been collected

    @property
    def gpu_bytes(self) -> int:
        """The SSBOs of live tensors, without borrowed ones."""
        return sum(each.gpu_bytes for each in self.tensors)

    @property
    def cpu_bytes(self) -> int:
        """The caches of live tensors."""
        return sum(each.cpu_bytes for each in self.tensors)

    def __getstate__(self) -> dict[str, Any]:
        return {"version": _PICKLE_VERSION, **vars(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(checks.pickled_fields("MemoryStats", state, _PICKLE_VERSION))

    def __str__(self) -> str:
        rows = [
            (
                each.gpu_bytes,
                each.cpu_bytes,
                f"{each.name or '(unnamed)'} {each.shape} {each.dtype}",
            )
            for each in self.tensors
        ]
        rest = (
            f"{self.pooled_bytes:,} pooled ({self.working_bytes:,} of them working memory) and "
            f"{self.readback_bytes:,} in readbacks"
        )
        rows.append((self.gpu_bytes, self.cpu_bytes, f"in all, and {rest}"))
        lines = (f"{gpu:>13,} {cpu:>13,}  {what}" for gpu, cpu, what in rows)
        return "\n".join([f"{'GPU bytes':>13} {'CPU bytes':>13}  Tensor", *lines])


def memory_stats() -> MemoryStats:
    """List the live tensors of all threads by name and size. Needs no context, and moves no data.

    print(tb.memory_stats())
    """
    rows, counted = [], set()
    for reference in live.copy().values():
        tensor = reference()
        if tensor is None or (storage := tensor._storage) is None:
            continue
        buffer, cache = (None, None) if storage in counted else (storage.buffer, storage.cache)
        counted.add(storage)
        if buffer and storage.loan:
            buffer = storage.loan.padded_copy
        gpu_bytes = 0 if buffer is None else buffer.size
        cpu_bytes = 0 if cache is None else cache.size
        description = tensor.name, tuple(tensor.shape), tensor.dtype.name, tensor.nbytes
        rows.append(TensorStats(*description, gpu_bytes, cpu_bytes))
    rows.sort(key=lambda row: (-row.gpu_bytes - row.cpu_bytes, -row.nbytes))
    pooled = [block for pool in list(pools) for block in pool.held()]
    return MemoryStats(
        tuple(rows),
        pooled_bytes=sum(block.size for block in pooled),
        working_bytes=sum(block.size for block in pooled if isinstance(block, Working)),
        readback_bytes=sum(staging.size for staging in snapshot.held.copy()),
    )
