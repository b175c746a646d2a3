"""Telling channels-last from channels-first where nobody stated a layout."""

from collections.abc import Callable
from typing import NamedTuple

from texbridge.errors import BadValueError
from texbridge.geometry.arithmetic import Size, have_one_shape
from texbridge.tensor.layout import picture_shape
from texbridge.tensor.tensor import Tensor


class Expected(NamedTuple):
    """What a call states that bears on how its source is read."""

    size: Size | None = None  # The target's.
    shape: Size | None = None  # The mapping's size, which the source has at some stride.
    channels: range | None = None  # How many there may be, by a palette or by out=.
    takes_labels: bool = False  # Then a palette image gives its indices.

    def allows(self, size: Size, channels: int) -> bool:
        fits_shape = self.shape is None or have_one_shape(size, self.shape)
        return fits_shape and (self.channels is None or channels in self.channels)


# Most sources need none of that, so it is worked out only when it is asked for.
Expect = Callable[[], Expected]


def array_layout(shape: tuple[int, ...], expect: Expect = Expected, is_torch: bool = False) -> str:
    """Return the layout of a bare array, or refuse a doubtful one."""
    _, first, middle, last = picture_shape(shape, "NHWC")
    if len(shape) == 2 or first == middle == last == 1:
        return "NHWC"
    if last <= 4 and not (is_torch and first <= 4):  # PyTorch's own layout is channels-first.
        return "NHWC"
    return "NCHW" if first <= 4 < last else _alone_fits(shape, expect())


def tensor_layout(tensor: Tensor, stated: str | None = None, expect: Expect = Expected) -> str:
    """Return a tensor's own layout, else the `stated` one, else NHWC unless that looks wrong."""
    shape = tensor._shape
    if tensor._layout_stated:
        if stated not in (None, tensor._layout):
            raise has_own_layout(stated, tensor, tensor._layout)
        return tensor._layout
    if stated or (len(shape) == 4 and shape[3] <= 4):
        return stated or "NHWC"
    (_, first, middle, last), expected = picture_shape(shape, "NHWC"), expect()
    has_rows_like_classes = expected.channels is not None and first == expected.channels[-1]
    if last <= 4 or (last < min(first, middle) and not has_rows_like_classes):
        return "NHWC"
    return _alone_fits(shape, expected)


def _alone_fits(shape: tuple[int, ...], expected: Expected) -> str:
    first, middle, last = shape[-3:]
    readings = {"NHWC": ((middle, first), last), "NCHW": ((last, middle), first)}
    fitting = [layout for layout, reading in readings.items() if expected.allows(*reading)]
    if len(fitting) == 2:
        fitting = [layout for layout in fitting if readings[layout][0] == expected.size]
    if len(fitting) != 1:
        raise BadValueError(
            f"The shape {tuple(shape)} could be {middle}×{first} with {last} channels, or "
            f"{last}×{middle} with {first}. To say which, pass tb.Source(x, layout='NHWC') or "
            "tb.Source(x, layout='NCHW')."
        )
    return fitting[0]


def has_own_layout(stated: str | None, thing: object, own: str) -> BadValueError:
    return BadValueError(
        f"layout is {stated}, but this {type(thing).__name__}'s own is {own}. Only arrays need "
        "layout=."
    )
