"""The `with` blocks that lend a tensor's cache to NumPy, or its SSBO to the user's shaders."""

import copy
import functools
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NoReturn

import moderngl
import numpy as np

from texbridge import checks
from texbridge.errors import BadIndexError, LimitError, StateError
from texbridge.gl.buffer import Buffer, round_up
from texbridge.gl.device import UNMANAGED, Device
from texbridge.tensor.ledger import CPU, GPU
from texbridge.tensor.storage import EDIT, Storage
from texbridge.tensor.view import View

_WORD_BYTES = 4


@contextmanager
def editing(tensor: View) -> Iterator[np.ndarray]:
    storage, shape, nbytes = tensor._live, tensor.shape, tensor.nbytes
    storage.require_unbound()
    with storage.in_use():
        root = np.frombuffer(storage.writable_cache(nbytes).data, np.uint8)
        array = storage.typed(root, shape)
        escaped = weakref.ref(root)
        storage.lend(EDIT)
        try:
            yield array
        finally:
            storage.lend(None)
            array.flags.writeable = False
            del array, root
            storage.wrote(CPU, nbytes)
            if escaped() is not None:  # Slices and PyTorch tensors of it can still write.
                storage.move_cache()


@contextmanager
def binding(tensor: View, index: int | None, readonly: bool) -> Iterator[moderngl.Buffer]:
    storage, nbytes, device = tensor._live, tensor.nbytes, tensor._home()
    words = round_up(max(nbytes, 1), _WORD_BYTES)  # Shaders cannot address less than a word.
    bound_bytes = min(words, storage.nbytes)
    if index is not None:
        index = checks.whole("binding", index)
        _check_binding(device, index, words)
    device.keep_current()  # The user's own GL calls in the block need the context.
    with storage.in_use(), ExitStack() as undo:
        with device.guard as state:
            buffer = storage.on_gpu(device, bound_bytes)
            if bound_bytes < words and not storage.loan:
                buffer.fill(
                    b"\0", words - bound_bytes, bound_bytes
                )  # A pooled buffer has old bytes there.
            if index is not None:
                undo.callback(_restore, device, index, *state.storage_binding(index))
                state.set_storage(index, buffer.name, 0, min(words, buffer.size))
            device.barrier()  # We cannot know what the user's shaders read and write.
        undo.callback(_barrier, device)
        undo.enter_context(_open(storage, bound_bytes, readonly))
        yield storage.loan.owner if storage.loan else undo.enter_context(_wrapped(buffer, nbytes))


def _check_binding(device: Device, index: int, nbytes: int) -> None:
    limits = device.limits
    if not 0 <= index < limits.storage_bindings:
        raise BadIndexError(f"binding is {index}; expected 0 to {limits.storage_bindings - 1}.")
    if nbytes > limits.storage_block:
        raise LimitError(
            f"The tensor has {nbytes:,} bytes, but a storage block on {device.renderer} reaches "
            f"{limits.storage_block:,}. Call bind() with no binding, and bind ranges of it with "
            "buffer.bind_to_storage_buffer(binding, offset, size)."
        )


@contextmanager
def _open(storage: Storage, nbytes: int, readonly: bool) -> Iterator[None]:
    """Even a block that fails may have written, so the GPU is the newest however it ends."""
    storage.open_binds += 1
    if not readonly:
        storage.open_writable_binds += 1
        storage.wrote(GPU, nbytes)
    try:
        yield
    finally:
        storage.open_binds -= 1
        storage.open_writable_binds -= not readonly


@contextmanager
def _wrapped(buffer: Buffer, nbytes: int) -> Iterator[moderngl.Buffer]:
    """Yield a moderngl.Buffer that cannot free the memory, and that is dead after the block."""
    device = buffer.device
    wrapper = copy.copy(device.singletons[_wrappers](buffer.name, nbytes))
    wrapper.ctx = device.ctx
    try:
        yield wrapper
    finally:
        wrapper.release()
        wrapper.ctx = UNMANAGED


def _wrappers(device: Device) -> Callable[[int, int], Any]:
    @functools.lru_cache(1024)  # moderngl never frees the C object behind an external buffer.
    def wrapper(name: int, nbytes: int) -> Any:
        made: Any = device.ctx.external_buffer(name, nbytes)
        made.ctx, made.orphan = UNMANAGED, _refuse_orphan
        return made

    return wrapper


def _refuse_orphan(*_: object, **__: object) -> NoReturn:
    raise StateError("This buffer belongs to a tensor and cannot be orphaned. Make a new tensor.")


def _barrier(device: Device) -> None:
    if not device.closed_because:
        with device.guard:
            device.barrier()


def _restore(device: Device, index: int, name: int, offset: int, size: int) -> None:
    if not device.closed_because:
        with device.guard as state:
            if state.gl.IsBuffer(name):
                state.set_storage(index, name, offset, size)
            else:  # There was none, or the host deleted it inside the block.
                state.set_storage(index, 0)
