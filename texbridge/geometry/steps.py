"""The steps that place a picture in a tensor. Each is a function from a size to a Placement.

They move no pixels: `fold` joins them into one map, which a conversion samples through.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from texbridge.geometry.arithmetic import Affine, Box, Size

Sides = tuple[float, float]


class Placement(NamedTuple):
    size: Sides  # Of the result.
    affine: Affine  # From the result back to the picture that went in.
    is_resampled: bool = False


Step = Callable[[float, float], Placement]


def turn(needs_turn: Callable[[float, float], bool], width: float, height: float) -> Placement:
    """Rotate by 90° clockwise, if the picture's shape calls for it."""
    if needs_turn(width, height):
        return Placement((height, width), (0, height, 0, -1, 1, 0))
    return Placement((width, height), (0, 0, 1, 0, 0, 1))


def frame(window: Callable[[float, float], Box], width: float, height: float) -> Placement:
    """Pad or crop to a window, which is given in the picture's own pixels."""
    left, top, right, bottom = window(width, height)
    return Placement((right - left, bottom - top), (left, top, 1, 0, 0, 1))


def resize(rule: Callable[[float, float], Size], width: float, height: float) -> Placement:
    size = across, down = rule(width, height)
    return Placement(size, (0, 0, width / across, 0, 0, height / down), True)


def resize_between_corners(
    rule: Callable[[float, float], Size], width: float, height: float
) -> Placement:
    """Resize so that the centres of the corner pixels stay where they are."""
    size = rule(width, height)
    (x, across), (y, down) = map(_between_centres, (width, height), size)
    return Placement(size, (x, y, across, 0, 0, down), True)


def _between_centres(length: float, count: int) -> tuple[float, float]:
    if length <= 1:
        return 0, length / count
    step = (length - 1) / (count - 1) if count > 1 else 1
    return (1 - step) / 2, step


def flip(axes: str, width: float, height: float) -> Placement:
    """`axes` is "horizontal", "vertical" or "both"."""
    x, across = (0, 1) if axes == "vertical" else (width, -1)
    y, down = (0, 1) if axes == "horizontal" else (height, -1)
    return Placement((width, height), (x, y, across, 0, 0, down))


def fold(steps: Iterable[Step], width: Any, height: Any) -> tuple[Sides, Affine, Box]:
    """Take the steps in turn, of which one resizes and none turns after that.

    Returns the last size, the map from there to the first picture, and the box that the resized
    picture fills. After a crop, that box reaches outside.
    """
    size, whole = (width, height), None
    left = top = right = bottom = 0.0
    for step in steps:
        size, affine, is_resampled = step(*size)
        whole = affine if whole is None else _chained(whole, affine)
        x, y, across, _, _, down = affine
        if is_resampled:
            left, top, (right, bottom) = 0, 0, size
        else:
            left, right = (left - x, right - x) if across > 0 else (x - right, x - left)
            top, bottom = (top - y, bottom - y) if down > 0 else (y - bottom, y - top)
    assert whole is not None
    return size, whole, (left, top, right, bottom)


def _chained(outer: Affine, inner: Affine) -> Affine:
    """Return the map that applies `inner`, and then `outer`."""
    x, y, across_x, across_y, down_x, down_y = outer
    corner_u, corner_v, across_u, across_v, down_u, down_v = inner
    return (
        x + across_x * corner_u + down_x * corner_v,
        y + across_y * corner_u + down_y * corner_v,
        across_x * across_u + down_x * across_v,
        across_y * across_u + down_y * across_v,
        across_x * down_u + down_x * down_v,
        across_y * down_u + down_y * down_v,
    )
