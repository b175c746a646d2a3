"""Shapes and layouts."""

import math
import operator
from typing import Any, Literal

import numpy as np

from texbridge import checks
from texbridge.errors import BadIndexError, BadTypeError, BadValueError

MAX_RANK = 8
LAYOUTS = ("NHWC", "NCHW")
_PICKLE_VERSION = 1


def check_layout(layout: object) -> str:
    """Return "NHWC" or "NCHW", given either in any case."""
    if isinstance(layout, str) and (upper := layout.upper()) in LAYOUTS:
        return upper
    raise BadValueError(
        f"layout is {layout!r}; expected 'NHWC' (channels last) or 'NCHW' (channels first)."
    )


def _integers(values: Any, what: str) -> tuple[int, ...]:
    try:
        return tuple(map(operator.index, values))
    except TypeError:
        try:
            return (operator.index(values),)
        except TypeError:
            raise BadTypeError(
                f"{what} is {values!r}; expected integers, such as (1, 224, 224, 3)."
            ) from None


class Shape(tuple[int, ...]):
    """The dimensions of a tensor: a tuple of up to 8 sizes, with helpers.

    tb.Shape((2, 4, 4, 3)).offset(1, 0, 0, 2)  # 50
    """

    __slots__ = ()

    def __new__(cls, dimensions: Any = ()) -> "Shape":
        if type(dimensions) is cls:
            return dimensions
        sizes = _integers(dimensions, "shape")
        if len(sizes) > MAX_RANK or (sizes and min(sizes) < 0):
            raise BadValueError(
                f"shape is {sizes}; expected at most {MAX_RANK} dimensions, none of them negative."
            )
        return tuple.__new__(cls, sizes)

    def __getstate__(self) -> dict[str, Any]:
        return {"version": _PICKLE_VERSION}  # The sizes are pickled as a tuple's are.

    def __setstate__(self, state: dict[str, Any]) -> None:
        checks.pickled_fields("Shape", state, _PICKLE_VERSION)

    @classmethod
    def holding(cls, size: int, dimensions: Any) -> "Shape":
        """Return `dimensions` as a shape of `size` elements. One of them may be -1."""
        asked = sizes = _integers(dimensions, "shape")
        if sizes.count(-1) == 1 and (known := -math.prod(sizes)) > 0:
            sizes = tuple(size // known if each == -1 else each for each in sizes)
        shape = cls(sizes)
        if shape.size != size:
            raise BadValueError(
                f"shape {asked} does not hold the {size:,} elements that there are. "
                "Give dimensions with that product; one of them may be -1."
            )
        return shape

    @property
    def size(self) -> int:
        """The number of elements."""
        return math.prod(self)

    @property
    def strides(self) -> tuple[int, ...]:
        """The step along each axis, in elements."""
        return tuple(math.prod(self[axis + 1 :]) for axis in range(len(self)))

    @property
    def non_unit_dimensions(self) -> int:
        """How many dimensions are not 1."""
        return len(self) - self.count(1)

    @property
    def flat_height(self) -> int:
        """The rows of the tensor seen as a matrix: its first dimension."""
        return math.prod(self[:1])

    @property
    def flat_width(self) -> int:
        """The columns of the tensor seen as a matrix: all other dimensions."""
        return math.prod(self[1:])

    @property
    def kernel_height(self) -> int:
        """H of convolution weights stored as (H, W, C, K)."""
        return self._kernel(0)

    @property
    def kernel_width(self) -> int:
        """W of convolution weights stored as (H, W, C, K)."""
        return self._kernel(1)

    @property
    def kernel_depth(self) -> int:
        """C, the input channels, of convolution weights stored as (H, W, C, K)."""
        return self._kernel(2)

    @property
    def kernel_count(self) -> int:
        """K, the output channels, of convolution weights stored as (H, W, C, K)."""
        return self._kernel(3)

    def _kernel(self, axis: int) -> int:
        if len(self) != 4:
            raise BadValueError(
                f"shape {self} has no kernel dimensions; reshape the weights to (H, W, C, K)."
            )
        return self[axis]

    def as_pictures(self, layout: str = "NHWC") -> tuple[int, int, int, int]:
        """Return (batch, height, width, channels).

        Rank 3 is one picture, rank 2 a grey one and rank 1 one pixel. Past rank 4, all leading
        dimensions count as the batch.
        """
        channels_last = check_layout(layout) == "NHWC"
        if len(self) < 2:
            return 1, 1, 1, self.size
        if len(self) == 2:
            return 1, self[0], self[1], 1
        batch, (first, second, third) = math.prod(self[:-3]), self[-3:]
        return (batch, first, second, third) if channels_last else (batch, second, third, first)

    def axes_between(self, old: str, new: str) -> list[int]:
        """Return the order of axes that turns one layout into another."""
        axes = list(range(len(self)))
        if old != new and len(self) >= 3:
            first, second, third = axes[-3:]
            axes[-3:] = (third, first, second) if new == "NCHW" else (second, third, first)
        return axes

    def require_fit(self, given: tuple[int, ...]) -> None:
        """Refuse data unless it has this shape, apart from dimensions of 1, or is flat."""
        if given == self or given == (self.size,):
            return
        if [size for size in given if size != 1] != [size for size in self if size != 1]:
            raise BadValueError(
                f"The data has shape {given}, but the tensor has {self}. Pass that shape, or "
                f"{self.size:,} values in a row; transpose the data if its layout differs."
            )

    def axis(self, axis: int) -> int:
        """Return an axis counted from the front; negative ones count from the back."""
        found = checks.whole("axis", axis)
        if not -len(self) <= found < len(self):
            raise BadIndexError(
                f"axis is {found}, but shape {self} has {len(self)} axes; expected "
                f"{-len(self)} <= axis < {len(self)}."
            )
        return found % len(self)

    def offset(self, *index: int, mode: Literal["check", "clamp", "broadcast"] = "check") -> int:
        """Return an element's position in row-major order.

        "check" refuses an index outside the shape, and counts negative ones from the end.
        "clamp" moves it to the nearest edge. "broadcast" repeats the tensor along every axis.
        """
        checks.one_of("mode", mode, ("check", "clamp", "broadcast"))
        index = _integers(index, "index")
        if len(index) != len(self) or not self.size:
            raise BadIndexError(
                f"index {index} names no element of shape {self}; expected one integer for each "
                "axis of a tensor that is not empty."
            )
        offset = 0
        for position, size in zip(index, self, strict=True):
            if mode == "clamp":
                position = min(max(position, 0), size - 1)
            elif mode == "check" and not -size <= position < size:
                raise BadIndexError(
                    f"index {index} lies outside shape {self}. To allow that, pass mode='clamp' "
                    "or mode='broadcast'."
                )
            offset = offset * size + position % size
        return offset


class Shaped:
    """What a tensor says about itself without looking at its memory."""

    _dtype: np.dtype
    _layout: str

    def _set_shape(self, shape: Shape) -> None:
        self._shape = shape
        self._size = math.prod(shape)
        self._nbytes = self._size * self._dtype.itemsize

    @property
    def shape(self) -> Shape:
        return self._shape

    @property
    def dtype(self) -> np.dtype:
        return self._dtype

    @property
    def layout(self) -> str:
        """Which axis holds the channels: "NHWC" for the last, "NCHW" for the third last."""
        return self._layout

    @property
    def ndim(self) -> int:
        return len(self._shape)

    @property
    def size(self) -> int:
        """The number of elements."""
        return self._size

    @property
    def nbytes(self) -> int:
        return self._nbytes

    @property
    def batch(self) -> int:
        return self._shape.as_pictures(self._layout)[0]

    @property
    def height(self) -> int:
        return self._shape.as_pictures(self._layout)[1]

    @property
    def width(self) -> int:
        return self._shape.as_pictures(self._layout)[2]

    @property
    def channels(self) -> int:
        return self._shape.as_pictures(self._layout)[3]

    def __len__(self) -> int:
        if not self._shape:
            raise BadTypeError("A tensor of rank 0 has no length or items. Read it with t[()].")
        return self._shape[0]
