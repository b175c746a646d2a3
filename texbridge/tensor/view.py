"""A shape on a storage, and its lifetime. `Tensor` adds the operations on the values."""

import math
import sys
import weakref
from collections.abc import Callable
from typing import Any, Self

from texbridge.errors import BadTypeError, StateError
from texbridge.gl.buffer import MAX_BYTES, check_size
from texbridge.gl.context import current_device
from texbridge.gl.device import Device
from texbridge.tensor import dtypes
from texbridge.tensor.allocator import DEFAULT, Allocator, Scope, current_scope
from texbridge.tensor.ledger import CPU, GPU, ZEROS
from texbridge.tensor.shape import Shape, Shaped, check_layout
from texbridge.tensor.storage import Storage

live: "dict[int, weakref.ref[View]]" = {}  # every tensor that has not ended, oldest first


class View(Shaped):
    """One of the tensors that share a storage."""

    _storage: Storage | None = None
    _base: Self | None = None
    _scope: Scope | None = None
    _mapping: Any = None  # Or a function that works it out.

    def _start(
        self, shape: Any, dtype: Any, layout: str | None, name: str, storage: Storage | None = None
    ) -> None:
        dtype = self._dtype = dtypes.resolve(dtype)
        # The conversions refuse a doubtful shape unless someone said where its channels are.
        self._layout_stated = layout is not None
        self._layout = "NHWC" if layout is None else check_layout(layout)
        self._set_shape(shape if type(shape) is Shape else Shape(shape))
        if not 0 < self._nbytes <= MAX_BYTES:
            # An empty tensor takes no memory, but NumPy still has to describe its other dimensions.
            check_size(math.prod(filter(None, self._shape)) * dtype.itemsize, "A tensor")
        if not isinstance(name, str):
            raise BadTypeError(f"name is {name!r}; expected a string.")
        self.name = name
        scope = self._scope = current_scope.get()
        if scope:
            scope.tensors.add(self)
        if storage is None:
            storage = Storage(dtype, self._nbytes, scope.allocator if scope else DEFAULT)
        storage.users += 1
        self._storage = storage
        live[id(self)] = weakref.ref(self)

    # Description

    @property
    def capacity(self) -> int:
        """The most elements that `resize` allows."""
        return self._live.nbytes // self._dtype.itemsize

    @property
    def location(self) -> str:
        """Where the current values are: "cpu", "gpu" or "both"."""
        ledger = self._live.ledger
        if not ledger.holds(CPU | ZEROS, self._nbytes):
            return "gpu"
        return "both" if self._device and ledger.holds(GPU, self._nbytes) else "cpu"

    @property
    def mapping(self) -> Any:
        """Where the latest `to_tensor` into this tensor took its pictures from.

        It is a `Mapping`, or a sequence of them for several pictures or regions.
        """
        if callable(self._mapping):
            self._mapping = self._mapping()
        if self._mapping is None:
            raise StateError(
                "This tensor has no mapping: to_tensor did not fill it, or did so through remap=, "
                "which has no way back. Take the mapping from the model's input."
            )
        return self._mapping

    @property
    def allocator(self) -> Allocator:
        """The pool that the memory comes from and returns to."""
        return self._live.allocator

    def __repr__(self) -> str:
        name = f"{self.name!r}, " if self.name else ""
        state = "released" if self.released else f"on {self.location}"
        view = ", view" if self.is_view else ""
        return f"Tensor({name}{self._shape}, {self._dtype}, {self._layout}, {state}{view})"

    @property
    def base(self) -> Self | None:
        """The tensor that this one is a view of, or None."""
        return self._base

    @property
    def is_view(self) -> bool:
        return self._base is not None

    def shares_memory(self, other: object) -> bool:
        """Say whether `other` is a tensor on the same storage."""
        return isinstance(other, View) and other._storage is self._live

    # Lifetime

    def release(self) -> None:
        """End this tensor. The memory goes back to the pool when its last view does."""
        device = None if self.released else self._device
        self.__del__()
        collect(device)

    def __del__(self, is_exiting: Callable[[], bool] = sys.is_finalizing) -> None:
        # No GL call is allowed here: the collector can run on any thread, even inside our calls.
        storage = self._storage
        if storage is not None:
            self._storage = self._base = None
            if not is_exiting():  # Modules are emptied as the interpreter exits.
                live.pop(id(self), None)
                storage.drop_user()

    @property
    def released(self) -> bool:
        return self._storage is None

    def take_ownership(self) -> Self:
        """Keep this tensor alive past the `with Allocator()` block that it was made in."""
        if self.released:
            raise self._released_error()
        if self._scope:
            self._scope.tensors.discard(self)
            self._scope = None
        return self

    def __enter__(self) -> Self:
        if self.released:
            raise self._released_error()
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    # For the rest of the package

    @property
    def _given_layout(self) -> str | None:
        """The `layout=` that makes another tensor like this one."""
        return self._layout if self._layout_stated else None

    @property
    def _alpha(self) -> str | None:
        """How its alpha is read. Straight alpha needs no carrying, since it is blended as that."""
        alpha = (self._storage or self._live).alpha
        return None if alpha == "straight" else alpha

    def _inherit(self, other: "View") -> None:
        """Take on what a tensor with the same pictures carries."""
        self._mapping, self._live.alpha = other._mapping, other._live.alpha

    @property
    def _live(self) -> Storage:
        """The storage, unless this tensor was released."""
        if self._storage is None:
            raise self._released_error()
        return self._storage

    def _released_error(self) -> StateError:
        remedy = "Create a new one, or keep a copy() or a view() before releasing it."
        if self._scope:
            remedy = "To keep one past its `with Allocator()` block, call take_ownership() there."
        return StateError(f"This tensor was released: {self!r}. {remedy}")

    @property
    def _device(self) -> Device | None:
        """The Device whose buffer this tensor uses; None while it is on the CPU alone."""
        buffer = (self._storage or self._live).buffer
        return None if buffer is None else buffer.device

    def _home(self) -> Device:
        """Return the Device on which this tensor's next use should run."""
        storage = self._storage or self._live
        if storage.buffer is None or storage.follows_the_window():
            return current_device()
        return storage.buffer.device


def collect(device: Device | None) -> None:
    """Free what a tensor has just let go of, if its context is current."""
    if device is not None:
        device.collect()
