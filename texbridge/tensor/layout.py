"""Seeing a shape as pictures."""

import math

from texbridge.errors import BadValueError


def picture_shape(shape: tuple[int, ...], layout: str) -> tuple[int, int, int, int]:
    """Return batch, height, width and channels. Rank 3 is one picture, and rank 2 a grey one."""
    if len(shape) == 2:
        return 1, shape[0], shape[1], 1
    if not 3 <= len(shape) <= 5:
        raise BadValueError(
            f"The shape is {tuple(shape)}, not a picture; expected {layout}, {layout[1:]} or HW, "
            "with at most two axes for the batch."
        )
    count, (first, middle, last) = picture_count(shape), shape[-3:]
    return (count, first, middle, last) if layout == "NHWC" else (count, middle, last, first)


def picture_count(shape: tuple[int, ...]) -> int:
    return math.prod(shape[:-3])
