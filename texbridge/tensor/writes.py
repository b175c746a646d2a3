"""Writing a storage: the block around our own shaders, and copies on whichever side suits."""

from collections.abc import Sequence

import numpy as np

from texbridge.gl import constants as GL
from texbridge.gl.buffer import Buffer
from texbridge.gl.device import Device
from texbridge.tensor import dtypes, kernels
from texbridge.tensor.ledger import CPU, GPU, ZEROS
from texbridge.tensor.shape import Shape
from texbridge.tensor.storage import Storage


class ShaderWrite:
    """A block in which our own shaders write a storage's first `nbytes`. Use it inside the guard.

    If it fails, the buffer may be half written, so any other copy of the values is trusted instead.
    """

    __slots__ = ("_buffer", "_device", "_nbytes", "_storage", "_was_on_gpu", "_whole")

    def __init__(self, storage: Storage, device: Device, nbytes: int, whole: bool) -> None:
        self._storage, self._device, self._nbytes, self._whole = storage, device, nbytes, whole

    def __enter__(self) -> Buffer:
        storage = self._storage
        self._was_on_gpu = storage.buffer is not None
        # Old values are uploaded first, unless all of them are about to be overwritten.
        keep = 0 if self._whole and not storage.loan else self._nbytes
        self._buffer = storage.for_shaders(self._device, keep)
        return self._buffer

    def __exit__(self, failure: object, *_: object) -> None:
        storage = self._storage
        if failure is None:
            if storage.loan and self._buffer is not storage.loan.buffer:
                self._device.barrier(GL.BUFFER_UPDATE_BARRIER_BIT)
                storage.loan.buffer.copy_from(self._buffer, self._nbytes)
            elif storage.loan:
                self._buffer.publish()
            storage.wrote(GPU, self._nbytes)
        elif self._was_on_gpu:
            storage.ledger.forget(GPU)
        else:
            storage.drop_buffer()


def copy(source: Storage, target: Storage, size: int) -> None:
    """Give `target` the first `size` elements of `source`, converted as by NumPy's `astype`."""
    nbytes = size * source.dtype.itemsize
    device = _working_device(source, target, nbytes)
    if source is target:
        target.require_free()
    elif device is None:
        values = source.array(Shape(size))
        with np.errstate(all="ignore"):  # The shader does not warn either.
            target.replace(dtypes.castable(values, target.dtype))
    else:
        with device.guard:
            values_on_gpu = source.for_shaders(device, nbytes)
            with ShaderWrite(target, device, size * target.dtype.itemsize, True) as buffer:
                kernels.cast(values_on_gpu, source.dtype, buffer, target.dtype, size)


def transpose(source: Storage, target: Storage, shape: Shape, axes: Sequence[int]) -> None:
    """Give `target` the values of `source` in the order of `Shape.axes_between`."""
    nbytes = shape.size * source.dtype.itemsize
    device = _working_device(source, target, nbytes)
    if device is None:
        target.replace(source.array(shape).transpose(axes))
        return
    strides = shape.strides
    steps = kernels.merge_axes([shape[n] for n in axes], [strides[n] for n in axes])
    with device.guard:
        values = source.for_shaders(device, nbytes)
        with ShaderWrite(target, device, nbytes, True) as buffer:
            if not kernels.move_channels(values, buffer, source.dtype.itemsize, shape, axes):
                kernels.gather(values, buffer, source.dtype, shape.size, steps)


def roll(storage: Storage, shape: Shape, shift: int, axis: int) -> None:
    """Rotate the values in place along an axis, as by `numpy.roll`."""
    storage.require_free()
    if not shape.size:
        return
    itemsize, shift = storage.dtype.itemsize, shift % shape[axis]
    nbytes = shape.size * itemsize
    device = _working_device(storage, storage, nbytes)
    if device is None:
        storage.replace(np.roll(storage.array(shape), shift, axis))
        return
    with device.guard, ShaderWrite(storage, device, nbytes, False) as buffer:
        kernels.roll(buffer, nbytes, shape[axis], shape.strides[axis] * itemsize, shift)


def _working_device(source: Storage, target: Storage, nbytes: int) -> Device | None:
    """Return the source's Device if the work is best done there, or None for the CPU."""
    if source.buffer is None:
        return None
    device = source.buffer.device
    if target.buffer is not None and target.buffer.device is not device:
        return None
    if not source.ledger.holds(CPU | ZEROS, nbytes):
        return device
    usable = source.ledger.holds(GPU, nbytes) and device.is_current()
    return device if usable else None
