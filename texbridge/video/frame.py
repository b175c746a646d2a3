"""A video frame as the conversions see it: buffers, and how to find and read pixels in them."""

import itertools
from typing import Any, NamedTuple

import moderngl
import numpy as np

from texbridge.errors import BadTypeError, BadValueError
from texbridge.tensor import intake
from texbridge.tensor.tensor import Tensor
from texbridge.video.formats import PixelFormat

UNSPECIFIED = 2  # In ITU-T H.273, for a matrix, primaries and a transfer function alike.

# A buffer holds one plane, or all of them back to back.
PlaneBuffer = np.ndarray | Tensor | moderngl.Texture


class Orientation(NamedTuple):
    """What shows a stored frame upright: first the transpose, then the mirrors."""

    transpose: bool = False
    mirror_x: bool = False
    mirror_y: bool = False


class FrameLayout(NamedTuple):
    """All of a frame but its samples.

    `size` is as stored. A negative stride means that a plane's last row comes first.
    `primaries` and `transfer` are H.273's numbers. They change no value, and are only carried on.
    """

    format: PixelFormat
    size: tuple[int, int]
    strides: tuple[int, ...]
    matrix: str
    full_range: bool
    orientation: Orientation = Orientation()
    is_interlaced: bool = False
    primaries: int | None = None
    transfer: int | None = None

    @property
    def shown_size(self) -> tuple[int, int]:
        return self.size[::-1] if self.orientation.transpose else self.size

    def plane_lengths(self) -> list[int]:
        """Return each plane's bytes, with the padding of every row."""
        shapes = self.format.plane_shapes(self.size)
        return [rows * abs(stride) for (rows, _), stride in zip(shapes, self.strides, strict=True)]

    def plane_offsets(self) -> list[int]:
        """Return where each plane starts when they lie back to back, and then where they end."""
        return [0, *itertools.accumulate(self.plane_lengths())]

    def check_buffers(self, buffers: tuple[PlaneBuffer, ...]) -> None:
        """Refuse buffers of the wrong type or size."""
        name, wanted = self.format.name, self.format.dtype
        found = [_describe(buffer) for buffer in buffers]
        for dtype, _ in found:
            # int16 is taken too, since PyTorch has few operations on uint16.
            if dtype not in (np.uint8, wanted, np.int16 if wanted == np.uint16 else wanted):
                raise BadTypeError(
                    f"Yuv: the data is {dtype}, but {name} takes bytes or {wanted}. For samples "
                    "of more than 8 bits, name a format such as 'yuv420p10le' or 'p010le'."
                )
        sizes, lengths = [nbytes for _, nbytes in found], self.plane_lengths()
        # A buffer's last row need not have its padding.
        shapes = self.format.plane_shapes(self.size)
        slacks = [stride - row for (_, row), stride in zip(shapes, self.strides, strict=True)]
        limits = list(zip(lengths, slacks, strict=True))
        if len(sizes) == 1:
            limits = [(sum(lengths), slacks[-1])]
        if len(sizes) != len(limits) or any(
            not most - slack <= size <= most
            for size, (most, slack) in zip(sizes, limits, strict=True)
        ):
            raise BadValueError(
                f"Yuv: got {sum(sizes):,} bytes, but {self.size[0]}×{self.size[1]} {name} takes "
                f"{sum(lengths):,}, in planes of {lengths}. If the rows are padded, pass stride=; "
                "if the planes are, pass a list of them."
            )


class Frame(NamedTuple):
    layout: FrameLayout
    buffers: tuple[PlaneBuffer, ...]


def as_buffer(data: Any) -> PlaneBuffer:
    """Return a user's plane as a buffer. Only a CUDA tensor is copied, and that on the GPU."""
    if isinstance(data, Tensor | moderngl.Texture):
        return data
    if intake.is_on_cuda(data):
        return Tensor(data)
    if intake.is_torch(data):
        return intake.as_host_array(data)
    try:
        return data if isinstance(data, np.ndarray) else np.asarray(memoryview(data))
    except TypeError:
        raise BadTypeError(
            f"Yuv: got {type(data).__name__}; expected bytes, an array, a tensor or a moderngl "
            "Texture."
        ) from None


def _describe(buffer: PlaneBuffer) -> tuple[np.dtype, int]:
    """Return the type of a buffer's samples, and its bytes."""
    if not isinstance(buffer, moderngl.Texture):
        return buffer.dtype, buffer.nbytes
    # moderngl calls normalised bytes "f1" and normalised 16-bit integers "nu2".
    dtype = np.dtype("u1" if buffer.dtype == "f1" else buffer.dtype.removeprefix("n"))
    return dtype, buffer.width * buffer.height * buffer.components * dtype.itemsize
