"""Copying someone's CUDA tensor into a storage."""

from typing import Any

from texbridge.gl import constants as GL
from texbridge.gl.buffer import Buffer, check_size
from texbridge.gl.device import Device
from texbridge.gl.scratch import scratch_buffer
from texbridge.tensor import dlpack, intake, kernels
from texbridge.tensor.cuda import mapping, runtime
from texbridge.tensor.shape import Shape
from texbridge.tensor.storage import Storage
from texbridge.tensor.writes import ShaderWrite


class CudaSource:
    """A CUDA tensor, with any strides, that is about to be copied."""

    def __init__(self, source: Any, device: Device) -> None:
        self._device = device
        self._ordinal = int(source.__dlpack_device__()[1])
        with device.guard, runtime.on_device(self._ordinal):
            runtime.require_same_gpu(device, self._ordinal, "The tensor's device")
            self._stream = runtime.stream_handle(None, self._ordinal)
            self._capsule = dlpack.capsule_of(intake.exportable(source), stream=self._stream)
        # PyTorch reuses and overwrites memory in the order of our stream. Others need not.
        self._must_wait = not intake.is_torch(source)
        header = dlpack.Header.of(self._capsule)
        self.dtype = header.dtype
        self.shape = Shape(header.shape[: header.ndim])
        self.size = self.shape.size
        self._strides = header.strides[: header.ndim] if header.strides else self.shape.strides
        self._first_address = (header.data or 0) + header.byte_offset

    def follow_memory(self, layout: str) -> str:
        """Take the other layout's shape if the memory is packed in that one. Return the layout."""
        other = "NCHW" if layout == "NHWC" else "NHWC"
        axes = self.shape.axes_between(layout, other)
        shape, strides = [self.shape[n] for n in axes], [self._strides[n] for n in axes]
        packed_as_it_is = kernels.is_contiguous(kernels.merge_axes(self.shape, self._strides))
        if packed_as_it_is or not kernels.is_contiguous(kernels.merge_axes(shape, strides)):
            return layout
        self.shape, self._strides = Shape(shape), strides
        return other

    def copy_into(self, storage: Storage) -> None:
        """Copy packed values of the storage's dtype once. A kernel rearranges all others."""
        device, size, dtype = self._device, self.size, self.dtype
        axes = kernels.merge_axes(self.shape, self._strides)
        packed = kernels.is_contiguous(axes)
        # Strides can be negative, so the first element need not have the lowest address.
        extents = [(length - 1) * stride for length, stride in axes]
        first = -sum(extent for extent in extents if extent < 0)
        address = self._first_address - first * dtype.itemsize
        span = (sum(map(abs, extents)) + 1) * dtype.itemsize
        writing = ShaderWrite(storage, device, size * storage.dtype.itemsize, True)
        with device.guard, writing as target:
            if not size:
                return
            # The owner of a borrowed buffer may reallocate it, so we do not register it unasked.
            if packed and storage.dtype == dtype and not storage.loan:
                self._copy_bytes(address, span, target)
                return
            check_size(span, "The memory that the CUDA tensor's strides span")
            arrived = scratch_buffer(device, "CUDA tensor", span)
            self._copy_bytes(address, span, arrived)
            if storage.dtype == dtype:
                kernels.gather(arrived, target, dtype, size, axes, first)
                return
            if not packed:
                gathered = scratch_buffer(device, "packed CUDA tensor", size * dtype.itemsize)
                kernels.gather(arrived, gathered, dtype, size, axes, first)
                device.barrier(GL.TEXTURE_FETCH_BARRIER_BIT | GL.BUFFER_UPDATE_BARRIER_BIT)
                arrived = gathered
            kernels.cast(arrived, dtype, target, storage.dtype, size)

    def _copy_bytes(self, address: int, nbytes: int, target: Buffer) -> None:
        with runtime.on_device(self._ordinal):
            with mapping.mapped(target, self._ordinal, self._stream) as destination:
                runtime.copy_on_device(destination, address, nbytes, self._stream)
            if self._must_wait:
                runtime.call("cudaStreamSynchronize", self._stream)
