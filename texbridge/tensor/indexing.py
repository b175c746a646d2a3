"""NumPy's indexing on a storage, with our errors."""

import reprlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from texbridge.errors import BadIndexError, BadTypeError, BadValueError, TexbridgeError
from texbridge.tensor import intake
from texbridge.tensor.ledger import CPU
from texbridge.tensor.shape import Shape
from texbridge.tensor.storage import Storage
from texbridge.tensor.view import View

_REFUSALS = {
    IndexError: BadIndexError,
    TypeError: BadTypeError,
    ValueError: BadValueError,
    OverflowError: BadValueError,
}


def read(storage: Storage, shape: Shape, key: Any) -> Any:
    array = storage.array(shape)
    try:
        return array[key]
    except tuple(_REFUSALS) as error:
        raise _refusal(error, shape, key) from None


def write(storage: Storage, shape: Shape, key: Any, value: Any) -> None:
    dtype = storage.dtype
    nbytes = shape.size * dtype.itemsize
    if type(value) not in (int, float, bool):
        value = intake.as_host_array(value, dtype)
        intake.check_assignable(value.dtype, dtype)
    if key is ... or (
        isinstance(key, slice) and key.start is key.stop is key.step is None and shape
    ):
        # The old values are not needed, so do not wait for them.
        if np.size(value) == 1:
            storage.fill(intake.as_element(value, dtype), nbytes)
            return
        whole = None
        with suppress(ValueError):
            whole = np.broadcast_to(value, shape)
        if whole is not None:
            storage.replace(whole)
            return
    array = storage.typed(storage.writable_cache(nbytes), shape)
    try:
        array[key] = value
    except tuple(_REFUSALS) as error:
        raise _refusal(error, shape, key) from None
    storage.wrote(CPU, nbytes)


def _refusal(error: Exception, shape: Shape, key: Any) -> TexbridgeError:
    kind = next(ours for builtin, ours in _REFUSALS.items() if isinstance(error, builtin))
    return kind(
        f"Index {reprlib.repr(key)} on a tensor of shape {shape}: {error}. Tensors follow NumPy's "
        "indexing; t.flat[i] counts elements in row-major order."
    )


class Flat:
    """A tensor's elements as one row."""

    __slots__ = ("_tensor",)

    def __init__(self, tensor: View) -> None:
        self._tensor = tensor

    def __getitem__(self, key: Any) -> Any:
        tensor = self._tensor
        try:  # This is a cached read, as in Tensor.__getitem__.
            return tensor._storage.warm[tensor._size,][key]  # type: ignore[union-attr, index]
        except Exception:
            pass
        return read(tensor._live, Shape(tensor._size), key)

    def __setitem__(self, key: Any, value: Any) -> None:
        write(self._tensor._live, Shape(len(self)), key, value)

    def __len__(self) -> int:
        return self._tensor._size

    def __iter__(self) -> Iterator[Any]:
        yield from self[:]
