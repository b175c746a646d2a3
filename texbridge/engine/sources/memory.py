"""Tensors, and arrays that are uploaded for the length of a call."""

import math
from typing import NamedTuple

import numpy as np

from texbridge.engine import units
from texbridge.engine.elements import Element
from texbridge.engine.pixels import Pixels
from texbridge.engine.plan.passes import SourcePart
from texbridge.engine.software.copies import Copy, with_copies
from texbridge.engine.sources.base import Reader, check_sides
from texbridge.engine.spec import Hardware
from texbridge.errors import BadValueError
from texbridge.gl.buffer import Buffer, check_size
from texbridge.gl.device import Device
from texbridge.gl.scratch import scratch_buffer
from texbridge.tensor.layout import picture_count, picture_shape
from texbridge.tensor.tensor import Tensor


class BufferKind(NamedTuple):
    shape: tuple[int, ...]
    layout: str
    dtype: np.dtype
    alpha: str | None
    # An array is uploaded "as it is", as its "transpose" into the other layout, or as RGB that is
    # "padded" to four channels. A tensor is not uploaded.
    upload: str | None = None

    def pixels(self, hardware: Hardware) -> Pixels:
        count, height, width, channels = picture_shape(self.shape, self.layout)
        if 0 in (height, width, channels):
            raise BadValueError(f"The shape is {tuple(self.shape)}, so the picture has no pixels.")
        check_sides("The picture", (width, height))
        is_planar = (self.layout == "NCHW") != (self.upload == "transpose") and channels > 1
        pixels = Pixels(
            "planar" if is_planar else "interleaved",
            (width, height),
            count,
            channels,
            Element.of_tensor(self.dtype),
            stride=1 if is_planar else 4 if self.upload == "padded" else channels,
            alpha=self.alpha,
            read_as=f" (shape {tuple(self.shape)} as {self.layout})",
        )
        return with_copies(pixels, hardware) if self.upload else pixels


class TensorReader(Reader):
    def __init__(self, device: Device, tensor: Tensor, layout: str) -> None:
        self._tensor = tensor  # A temporary tensor would give its buffer back to the pool.
        self._buffer = tensor._read_on(device)
        self.kind = BufferKind(tensor._shape, layout, tensor._dtype, tensor._alpha)
        self.items, self.buffer_name = math.prod(tensor._shape[:-3]), self._buffer.name

    def buffer(self, purpose: str = "") -> Buffer:
        return self._buffer

    def bind(self, part: SourcePart) -> None:
        self._buffer.bind_texels(units.SOURCE)


class ArrayReader(Reader):
    def __init__(self, device: Device, array: np.ndarray, layout: str, alpha: str | None) -> None:
        check_size(array.nbytes, "The array")
        self._device, self._elements, upload = device, array, "as it is"
        if not array.flags.c_contiguous and array.ndim > 2:
            self._elements, upload = _as_in_memory(array, layout)
        self.kind: BufferKind = BufferKind(array.shape, layout, array.dtype, alpha, upload)
        self.items = picture_count(array.shape)

    def buffer(self, purpose: str, copy: Copy | None = None) -> Buffer:
        """Upload the array, or the rows of a copy, into working memory."""
        elements, nbytes = self._elements, self._elements.nbytes
        if copy:
            height = picture_shape(self.kind.shape, self.kind.layout)[1]
            elements, nbytes = copy.rows_of(elements, height), copy.capacity
        buffer = scratch_buffer(self._device, purpose, nbytes)
        buffer.write(np.ascontiguousarray(elements))
        return buffer

    def bind(self, part: SourcePart) -> None:
        self.buffer("source", part.copy).bind_texels(units.SOURCE)


def _as_in_memory(array: np.ndarray, layout: str) -> tuple[np.ndarray, str]:
    """Return the two usual kinds of view as they lie in memory, which saves a slow copy."""
    other = np.moveaxis(array, *((-1, -3) if layout == "NHWC" else (-3, -1)))
    if other.flags.c_contiguous:
        return other, "transpose"
    if layout == "NHWC" and array.shape[2:] == (3,):
        (height, width, _), step = array.shape, array.itemsize
        if array.strides == (4 * width * step, 4 * step, step):
            length = 4 * width * height - 1
            return np.lib.stride_tricks.as_strided(array, (length,), (step,)), "padded"
    return array, "as it is"
