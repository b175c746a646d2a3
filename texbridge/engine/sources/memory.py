"""Tensors, and arrays that are uploaded for the length of a call."""

import functools

import numpy as np

from texbridge.engine import units
from texbridge.engine.elements import Element
from texbridge.engine.plan.passes import SourcePart
from texbridge.engine.sources.base import Source, check_sides, is_worth_copying
from texbridge.engine.spec import Pixels
from texbridge.errors import BadValueError
from texbridge.gl.buffer import check_size
from texbridge.gl.device import Device
from texbridge.gl.scratch import scratch_buffer
from texbridge.tensor.layout import picture_shape
from texbridge.tensor.tensor import Tensor


@functools.lru_cache(256)
def buffer_pixels(shape: tuple[int, ...], layout: str, dtype: np.dtype) -> Pixels:
    """Describe row-major pictures."""
    count, height, width, channels = picture_shape(shape, layout)
    if 0 in (height, width, channels):
        raise BadValueError(f"The shape is {tuple(shape)}, so the picture has no pixels.")
    check_sides("The picture", (width, height))
    is_planar = layout == "NCHW" and channels > 1
    return Pixels(
        "planar" if is_planar else "interleaved",
        (width, height),
        count,
        channels,
        Element.of_tensor(dtype),
        stride=1 if is_planar else channels,
        read_as=f" (shape {tuple(shape)} as {layout})",
    )


class TensorSource(Source):
    __slots__ = ("_buffer", "_tensor", "buffer_name")

    def __init__(self, device: Device, tensor: Tensor, layout: str) -> None:
        self.device, self.pixels = device, buffer_pixels(tensor._shape, layout, tensor._dtype)
        self._tensor = tensor  # A temporary tensor would give its buffer back to the pool.
        self._buffer = tensor._read_on(device)
        self.buffer_name = self._buffer.name

    def host_values(self) -> np.ndarray | None:
        return None if self._tensor.location == "gpu" else self._tensor.numpy()

    def bind(self, part: SourcePart) -> None:
        self._buffer.bind_texels(units.SOURCE)


class ArraySource(Source):
    __slots__ = ("_elements", "array", "is_one_item")

    def __init__(
        self, device: Device, array: np.ndarray, layout: str, alpha: str | None, is_one_item: bool
    ) -> None:
        check_size(array.nbytes, "The array")
        pixels = buffer_pixels(array.shape, layout, array.dtype)
        self.device, self.array, self.is_one_item = device, array, is_one_item
        self._elements = array
        if not array.flags.c_contiguous and array.ndim > 2:
            pixels = self._follow_memory(pixels, layout)
        in_rows = pixels.storage == "interleaved" and pixels.layers == 1
        is_copied = in_rows and is_worth_copying(device.tuning, pixels.size)
        self.pixels = pixels._replace(is_copied=is_copied, alpha=alpha)

    def host_values(self) -> np.ndarray:
        return self.array

    def _follow_memory(self, pixels: Pixels, layout: str) -> Pixels:
        """Describe the two usual kinds of view as they lie in memory, which saves a slow copy."""
        array = self.array
        other = np.moveaxis(array, *((-1, -3) if layout == "NHWC" else (-3, -1)))
        if other.flags.c_contiguous:  # A transpose between the two layouts.
            self._elements = other
            stored = buffer_pixels(other.shape, "NCHW" if layout == "NHWC" else "NHWC", array.dtype)
            return stored._replace(read_as=pixels.read_as)
        (width, height), step = pixels.size, array.itemsize
        is_rgb = layout == "NHWC" and array.shape == (height, width, 3)
        if is_rgb and array.strides == (4 * width * step, 4 * step, step):  # RGB within RGBA.
            length = 4 * width * height - 1
            self._elements = np.lib.stride_tricks.as_strided(array, (length,), (step,))
            return pixels._replace(stride=4)
        return pixels

    def bind(self, part: SourcePart) -> None:
        elements, copy, pixels = self._elements, part.copy, self.pixels
        if copy and elements.ndim == 1:
            row = pixels.size[0] * pixels.stride
            elements = elements[copy.rows.start * row : copy.rows.stop * row]
        elif copy:
            elements = elements.reshape(*pixels.size[::-1], -1)[copy.rows.start : copy.rows.stop]
        nbytes = copy.capacity if copy else elements.nbytes
        buffer = scratch_buffer(self.device, "source", nbytes)
        buffer.write(np.ascontiguousarray(elements))
        buffer.bind_texels(units.SOURCE)
