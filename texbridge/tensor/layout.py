"""Telling channels-last from channels-first where nobody stated a layout."""

from texbridge.errors import BadValueError
from texbridge.tensor.shape import Shape


def picture_shape(shape: tuple[int, ...], layout: str) -> tuple[int, int, int, int]:
    """Return batch, height, width and channels. Rank 3 is one picture, and rank 2 a grey one."""
    if len(shape) not in (2, 3, 4):
        raise BadValueError(
            f"The shape is {tuple(shape)}, not a picture; expected {layout}, {layout[1:]} or HW."
        )
    return Shape(shape).as_pictures(layout)


def infer_layout(
    shape: tuple[int, ...],
    *,
    bare: bool = True,
    target_size: tuple[int, int] | None = None,
    takes_layout: bool = True,
) -> str:
    """Return the layout that a shape must have, or refuse a doubtful one.

    `bare` is an array, as against a tb.Tensor that was left at its default layout. `target_size` is
    the (width, height) that the picture is known to have, if any. `takes_layout` says whether
    the caller has a `layout=` for its source.
    """
    _, first, middle, last = picture_shape(shape, "NHWC")
    if len(shape) == 2 or last <= 4 or last < min(first, middle):
        return "NHWC"
    if target_size == (middle, first) != (last, middle):
        return "NHWC"
    if (bare and first <= 4) or target_size == (last, middle) != (middle, first):
        return "NCHW"
    remedy = "pass" if bare and takes_layout else "make it a tb.Tensor with"
    raise BadValueError(
        f"The shape {tuple(shape)} could be {middle}×{first} with {last} channels, or "
        f"{last}×{middle} with {first}. To say which, {remedy} layout='NHWC' or layout='NCHW'."
    )
