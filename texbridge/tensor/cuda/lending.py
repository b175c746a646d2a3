"""Lending a tensor's SSBO to CUDA, and copying it to PyTorch."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from texbridge.errors import BadValueError, MissingPackageError, StateError
from texbridge.tensor import dlpack
from texbridge.tensor.cuda import mapping, runtime
from texbridge.tensor.ledger import GPU
from texbridge.tensor.shape import Shape
from texbridge.tensor.view import View

_NO_SYNCHRONISATION = -1


class CudaView:
    """A mapped SSBO. Pass it to `from_dlpack` of PyTorch, CuPy or JAX, inside its block."""

    def __init__(
        self, address: int, shape: Shape, dtype: np.dtype, ordinal: int, stream: int
    ) -> None:
        self.shape, self.dtype = shape, dtype
        self._address: int | None = address
        self._ordinal, self._stream = ordinal, stream
        self._other_streams: set[int] = set()

    @property
    def address(self) -> int:
        """The device pointer, for your own kernels on the block's stream."""
        if self._address is None:
            raise StateError(
                "This CUDA view ended with its `with tensor.cuda()` block. Use it inside the "
                "block, or call tensor.to_torch() for a copy to keep."
            )
        return self._address

    def __dlpack_device__(self) -> tuple[int, int]:
        return dlpack.CUDA, self._ordinal

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        address = self.address
        if copy or dl_device not in (None, self.__dlpack_device__()):
            raise dlpack.ExportError(
                f"A CUDA view shares its memory on cuda:{self._ordinal} and makes no copy. Import "
                "it as it is, then copy or move the result."
            )
        consumer = stream or runtime.DEFAULT_STREAM
        if consumer not in (_NO_SYNCHRONISATION, self._stream):
            runtime.order_streams(self._stream, consumer)
            self._other_streams.add(consumer)
        # NumPy only describes the memory. Reading this array would crash.
        memory = dlpack.array_at(address, self.shape.size * self.dtype.itemsize)
        array = memory.view(self.dtype).reshape(self.shape)
        return dlpack.export(array, self.__dlpack_device__(), max_version)

    def _close(self) -> None:
        self._address = None
        with runtime.on_device(self._ordinal):
            for consumer in self._other_streams:  # Unmapping waits for our stream alone.
                runtime.order_streams(consumer, self._stream)


@contextmanager
def mapped(tensor: View, stream: Any, readonly: bool) -> Iterator[CudaView]:
    storage, shape, nbytes = tensor._live, tensor.shape, tensor.nbytes
    ordinal = runtime.current_ordinal()
    handle = runtime.stream_handle(stream, ordinal)
    device = tensor._home()
    storage.require_unbound()
    with storage.in_use():
        with device.guard:
            runtime.require_same_gpu(device, ordinal, "The current CUDA device")
            buffer = storage.on_gpu(device, nbytes)
        with mapping.mapped(buffer, ordinal, handle) as address:
            view = CudaView(address, shape, storage.dtype, ordinal, handle)
            if not readonly:
                storage.wrote(GPU, nbytes)
            storage.lend("cuda()")
            try:
                yield view
            finally:
                storage.lend(None)
                view._close()


def to_torch(tensor: View, device: Any) -> Any:
    try:
        torch = importlib.import_module("torch")
    except ImportError:
        raise MissingPackageError("to_torch needs PyTorch: pip install torch.") from None
    try:
        device = torch.device(device)
    except (RuntimeError, TypeError):
        raise BadValueError(
            f"device is {device!r}; expected a PyTorch device, such as 'cuda' or 'cpu'."
        ) from None
    if device.type != "cuda":
        return torch.from_dlpack(tensor).to(device)
    with mapped(tensor, None, readonly=True) as view:
        return torch.from_dlpack(view).to(device, copy=True)
